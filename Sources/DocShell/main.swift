import Libc

exit(Shell.run())
