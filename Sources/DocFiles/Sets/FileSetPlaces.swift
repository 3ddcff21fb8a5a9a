import DocCore
import DocSource

extension FileSet {
    private func locating<Result>(
        _ place: Place, in table: any Table, _ body: (WorkingFile, Place, any Table) throws -> Result?
    ) throws -> Result? {
        guard let table = table as? FileSetTable, case (let index, let start) = table.file(of: place) else {
            return nil
        }
        return try table.withTable(index) {
            try body($1, Place(ordinal: place.ordinal - start, extent: place.extent), $0)
        }
    }

    package func path(to place: Place, named name: Bytes?, in table: any Table) throws -> [PathKey]? {
        try locating(place, in: table) { $0.path(to: $1, named: name, in: $2) }
    }

    package func line(of part: Part?, at place: Place, in table: any Table) throws -> Int? {
        try locating(place, in: table) { try $0.line(of: part, at: $1, in: $2) }
    }
}
