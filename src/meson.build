gradstep = declare_dependency(include_directories: public_headers)
