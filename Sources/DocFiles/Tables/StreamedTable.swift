import DocCore

/// A list of documents that is read in order straight from its source. Its JSON text is made only for what needs to
/// come back to a document, or to change one.
package final class StreamedTable: Table {
    package let monitor: Monitor
    package let lookups: Lookups = Lookups()
    private let documents: any DocumentStream
    private let makeWhole: () throws -> FileTable
    private var made: FileTable?
    private var scannedCount: Int?

    init(_ documents: any DocumentStream, monitor: Monitor, whole: @escaping () throws -> FileTable) {
        self.documents = documents
        self.monitor = monitor
        makeWhole = whole
        if let names = documents.columnNames, !names.isEmpty { lookups.noteColumns(names) }
    }

    package var form: TableForm { .list }
    package var path: [String] { [] }
    package var byteCount: Int { documents.byteCount }
    package var isDirty: Bool { made?.isDirty == true }
    package var unchangedContent: (any ByteContent)? { made?.unchangedContent }
    package var hasExtentsAtHand: Bool { made != nil }
    package var repeatedNames: [Bytes] { [] }

    /// The same documents, with the same places.
    package func whole() throws -> FileTable {
        let table = try made ?? makeWhole()
        table.lookups = lookups
        made = table
        return table
    }

    package func knownCount() throws -> Int? { isDirty ? nil : try scannedCount ?? documents.knownCount() }

    package func count() throws -> Int {
        if let known = try knownCount() { return known }
        if made == nil { try stream(ReadRequest(fields: [], only: []), parallel: .checking) { _ in true } }
        return try made?.count() ?? scannedCount ?? 0
    }

    package func scan(fields: [SlotField], parallel: ParallelPlan?, visit: (borrowing Row) throws -> Bool) throws {
        guard made == nil, parallel == nil else {
            return try whole().scan(fields: fields, parallel: parallel, visit: visit)
        }
        scannedCount =
            try documents.scan(ReadRequest(fields: fields), hasPlaces: true, parallel: nil, visit: visit)
            ?? scannedCount
    }

    package func stream(
        _ request: ReadRequest, parallel: ParallelPlan?, visit: (borrowing Row) throws -> Bool
    )
        throws
    {
        if let made { return try made.scan(fields: request.fields, parallel: parallel, visit: visit) }
        scannedCount =
            try documents.scan(request, hasPlaces: false, parallel: parallel, visit: visit)
            ?? scannedCount
    }

    package func text(at place: Place) throws -> Bytes? { try whole().text(at: place) }

    package func row(at place: Place) throws -> Row? { try whole().row(at: place) }
}

extension Table {
    /// Nil unless its documents lie in one file.
    func asFileTable() throws -> FileTable? { try self as? FileTable ?? (self as? StreamedTable)?.whole() }
}
