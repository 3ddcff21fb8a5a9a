import DocCore

/// A database as one value: an object with a list for each table, as in a `db.json`.
final class WholeDatabase: Table {
    let lookups: Lookups = Lookups()
    private let source: DatabaseSource

    init(_ source: DatabaseSource) {
        self.source = source
    }

    var form: TableForm { .single }
    var path: [String] { [] }
    var monitor: Monitor { source.work.monitor }
    var byteCount: Int { .max }
    var isDirty: Bool { false }
    var unchangedContent: (any ByteContent)? { nil }
    var repeatedNames: [Bytes] { [] }

    func count() -> Int { 1 }

    func scan(fields: [SlotField], parallel: ParallelPlan?, visit: (borrowing Row) throws -> Bool) throws {
        _ = try row(at: Place(ordinal: 0)).map { try visit($0) }
    }

    func text(at place: Place) throws -> Bytes? { try row(at: place)?.value.json }

    func row(at place: Place) throws -> Row? {
        let members = try source.listNames().map { name in
            var documents: [Value] = []
            try source.table(at: [name], keying: .never)?.read { row in
                documents.append(row.value.kept())
                return true
            }
            return (name: Bytes(name), value: Value.list(documents))
        }
        return Row(.object(Members(members)), place: place)
    }
}
