import DocBase
import DocCore
import DocSource

/// The documents of many files, one file after another. Ordinals count through them all, and an extent lies in its
/// document's own file.
package final class FileSetTable: Table {
    package let path: [String]
    package let lookups: Lookups = Lookups()
    package private(set) var isDirty: Bool = false
    private let files: FileSet
    private let keying: Keying
    /// The ordinal at which each file starts, as far as a scan has come.
    private var starts: [Int] = [0]

    package init(of files: FileSet, path: [String], keying: Keying) {
        self.files = files
        self.path = path
        self.keying = keying
    }

    package var form: TableForm { keying == .always ? .keyed : .list }
    package var monitor: Monitor { files.workspace.monitor }
    package private(set) lazy var byteCount: Int = files.members.reduce(0) { $0 + $1.status.size }
    package var unchangedContent: (any ByteContent)? { nil }
    package var repeatedNames: [Bytes] { [] }

    /// The number of a document's file, and the ordinal at which that starts.
    package func file(of place: Place) -> (index: Int, start: Int) {
        let index = max(0, min(starts.countOfFirst { $0 <= place.ordinal }, files.members.count) - 1)
        return (index, starts[index])
    }

    package func fileName(of place: Place) -> String { files.members[file(of: place).index].name }

    func withTable<Result>(_ index: Int, _ body: (any Table, WorkingFile) throws -> Result) throws -> Result {
        try files.withFile(index) { file in
            guard let table = try file.table(at: path, keying: keying) else {
                throw Diagnostic("\(file.name) has no member \(Names.path(path))")
            }
            return try body(table, file)
        }
    }

    package func noteChange() {
        isDirty = true
        lookups.forget()
    }

    package func count() throws -> Int {
        try files.members.indices.reduce(0) { try $0 + withTable($1) { table, _ in try table.count() } }
    }

    package func scan(fields: [SlotField], parallel: ParallelPlan?, visit: (borrowing Row) throws -> Bool) throws {
        try scan(ReadRequest(fields: fields), hasPlaces: true, parallel: parallel, visit: visit)
    }

    package func stream(
        _ request: ReadRequest, parallel: ParallelPlan?, visit: (borrowing Row) throws -> Bool
    )
        throws
    {
        try scan(request, hasPlaces: false, parallel: parallel, visit: visit)
    }

    private func scan(
        _ request: ReadRequest, hasPlaces: Bool, parallel: ParallelPlan?,
        visit: (borrowing Row) throws -> Bool
    ) throws {
        var isWanted = true
        for index in files.members.indices where isWanted {
            try monitor.report("reading \(files.name)", done: index, of: files.members.count, .files)
            let start = starts[index]
            var shifted = parallel
            shifted?.absorb = { result, firstOrdinal in
                isWanted = try parallel?.absorb(result, start + firstOrdinal) == true
                return isWanted
            }
            try withTable(index) { table, file in
                func pass(_ row: borrowing Row) throws -> Bool {
                    var moved = copy row
                    moved.place.ordinal += start
                    isWanted = try visit(moved)
                    return isWanted
                }
                if hasPlaces {
                    try table.scan(fields: request.fields, parallel: shifted, visit: pass)
                } else {
                    try table.stream(request, parallel: shifted, visit: pass)
                }
                guard isWanted else { return }
                let end = try start + ((table as? FileTable)?.ordinalCount ?? table.count())
                guard starts.count == index + 1 || starts[index + 1] != end else { return }
                guard starts.count == index + 1 || file.isDirty else { throw Diagnostic.changedWhileReading(file.name) }
                starts.replaceSubrange((index + 1)..., with: [end])
            }
        }
    }

    package func text(at place: Place) throws -> Bytes? {
        let (index, start) = file(of: place)
        return try withTable(index) { table, _ in
            try table.text(at: Place(ordinal: place.ordinal - start, extent: place.extent))
        }
    }

    package func row(at place: Place) throws -> Row? {
        let (index, start) = file(of: place)
        var row = try withTable(index) { table, _ in
            try table.row(at: Place(ordinal: place.ordinal - start, extent: place.extent))
        }
        row?.place = place
        return row
    }
}
