import DocLibc

exit(Shell.run())
