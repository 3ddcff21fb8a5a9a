/// The bounds of a search for undeclared references.
package enum Sampling {
    /// Objects that are used as maps have names without end.
    package static let fieldLimit: Int = 1000
    /// A smaller file is not worth sampling.
    package static let wholeFileLimit: Int = 8 << 20
    private static let documentCount: Int = 2000

    /// Whether that many documents are enough for a sample.
    package static func isDone(with table: any Table, after count: Int) -> Bool {
        count >= documentCount && table.byteCount >= wholeFileLimit
    }
}

/// The paths of the fields in some documents.
package final class FieldPaths {
    private final class Field {
        let path: [String]
        var children: [Bytes: Field] = [:]

        init(path: [String]) {
            self.path = path
        }
    }

    private let root: Field = Field(path: [])
    package private(set) var paths: [[String]] = []

    package init(sampling table: any Table) throws {
        var count = 0
        try table.scan { row in
            add(row.value)
            count += 1
            return !Sampling.isDone(with: table, after: count)
        }
    }

    package func add(_ document: Value) {
        if let text = document.rawContainer { add(container: text, at: root) }
    }

    private func add(container: Bytes, at field: Field) {
        let isObject = container[0] == .openBrace
        var cursor = EntryCursor(container)
        while cursor.advance() {
            guard let child = isObject ? field.children[cursor.name] ?? addChild(cursor.name, to: field) : field else {
                continue
            }
            if cursor.token[0].isOpener { add(container: cursor.token, at: child) }
        }
    }

    private func addChild(_ name: Bytes, to parent: Field) -> Field? {
        guard paths.count < Sampling.fieldLimit else { return nil }
        let field = Field(path: parent.path + [name.string])
        parent.children[name.copied()] = field
        paths.append(field.path)
        return field
    }
}
