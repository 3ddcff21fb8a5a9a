// The C library under one name on every platform, with the shims for what Swift cannot import.

@_exported import CDocSystem

#if canImport(Darwin)
    @_exported import Darwin
#else
    @_exported import Glibc
#endif
