/// The bounds past which input is refused. docs/files.md lists them.
enum Limits {
    static let dataNesting: Int = 1000
    static let statementNesting: Int = 200
    static let documentBytes: Int = 1 << 30

    static func tooDeep() -> Diagnostic {
        Diagnostic("the value would be nested more than \(dataNesting.grouped) levels deep")
    }

    /// Throws unless a text of that size may be made.
    static func requireRoom(forText count: Int) throws {
        guard count > 1 << 24 else { return }
        guard count <= documentBytes else { throw Diagnostic("the value would be larger than the limit of 1 GiB") }
        try Monitor.requireMemory(count * 2)
    }
}
