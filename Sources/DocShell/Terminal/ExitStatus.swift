import DocLibc

enum ExitStatus {
    static let success: Int32 = 0
    static let failure: Int32 = 1
    static let wrongCall: Int32 = 2
    static let interrupted: Int32 = 128 + SIGINT
    static let closedPipe: Int32 = 128 + SIGPIPE
}
