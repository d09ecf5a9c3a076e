install_headers('../../include/gradstep_plugin.h')
