import DocBase

/// Lists the names of objects' members. Documents mostly have those of their neighbours, and then share one list.
package final class MemberNames {
    private let spelling: ByteBuffer = ByteBuffer()
    private var latestSpelling: Bytes = .empty
    private var latest: Value = .list([])

    package init() {}

    /// Nil for what is no object.
    package func list(of value: Value) -> Value? {
        func names() -> Value? { value.members.map { .list($0.map { .string($0.name) }) } }
        guard case .rawObject(let text) = value, text.count <= Limits.copiedBytes else { return names() }
        let spelling = spelling
        spelling.truncate()
        var cursor = EntryCursor(text.borrowed)
        while cursor.advance() { spelling.append(text.borrowed.slice(cursor.nameRange)) }
        if spelling.borrowed != latestSpelling, let names = names() {
            (latestSpelling, latest) = (spelling.bytes(), names.kept())
        }
        return latest
    }
}
