import DocBase

/// The bounds past which input is refused. docs/files.md lists them.
package enum Limits {
    package static let dataNesting: Int = 1000
    package static let statementNesting: Int = 200
    package static let documentBytes: Int = 1 << 30
    /// Of one row of CSV. It bounds what an unclosed quote makes a reader hold.
    static let rowBytes: Int = 8 << 20
    /// Up to this size, text is cheaper to copy than to share.
    static var copiedBytes: Int { 4 << 10 }

    package static func tooDeep() -> Diagnostic {
        Diagnostic("the value would be nested more than \(dataNesting.grouped) levels deep")
    }

    static func tooLarge() -> Diagnostic { Diagnostic("the value would be larger than the limit of 1 GiB") }

    /// Throws unless a text of that size may be made.
    package static func requireRoom(forText count: Int) throws {
        guard count > 1 << 24 else { return }
        guard count <= documentBytes else { throw tooLarge() }
        try Monitor.requireMemory(count * 2)
    }
}
