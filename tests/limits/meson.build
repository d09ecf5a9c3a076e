limits = ['full_standard_output', 'closed_pipe', 'full_disk_keeps_the_old_file']
# A sanitizer reserves terabytes of address space, and macOS has no cap on it.
if get_option('b_sanitize') == 'none' and host_machine.system() != 'darwin'
  limits += 'memory_caps'
endif

programs = {
  'bench': gradstep_bench,
  'report': gradstep_report,
  'smooth': gradstep_smooth,
  'train': gradstep_train,
}
foreach name, program : programs
  # One test for each, so that one that is skipped leaves the others' results.
  foreach limit : limits
    test(
      f'@name@ @limit@',
      find_program('test_limits.sh'),
      args: [program, limit],
      suite: 'limits',
      timeout: 300,
    )
  endforeach
endforeach
