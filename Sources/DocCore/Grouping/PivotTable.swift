import DocBase

/// Lays the groups of `pivot` out as rows and columns.
package struct PivotTable {
    private static let columnLimit: Int = 10_000

    private let keyCount: Int
    private var keyNames: [Bytes] = []
    private var keys: ValueSet = ValueSet(.grouping)
    private var titles: ValueSet = ValueSet(.grouping)
    /// For each row, the cells that have a value.
    private var cells: [[(column: Int, value: Value)]] = []

    package init(keyCount: Int) {
        self.keyCount = keyCount
    }

    /// The name of a value's column. Numbers that are equal have the same.
    package static func title(of value: Value) throws -> Value {
        let value = value.unwrapped
        guard !value.isNull else { return .null }
        guard !value.isList, !value.isObject else {
            throw Diagnostic(
                "a column is named by text or a number, not by \(value.described)",
                hint: value.isList ? "put `unnest` before `pivot`" : "name one of its fields")
        }
        return .string((value.kind == .number ? try Number(value)?.value ?? value : value).plainText)
    }

    /// A group is an object of the keys, then the column's title, and then the cell.
    package mutating func add(_ group: Value) throws {
        let members = Array(group.members ?? Members())
        let (row, isNewRow) = keys.insert(.list(members[..<keyCount].map(\.value)))
        if cells.isEmpty { keyNames = members[..<keyCount].map { $0.name.kept() } }
        if isNewRow { cells.append([]) }
        let title = members[keyCount].value
        let (column, isNew) = titles.insert(title)
        guard column < Self.columnLimit else {
            throw Diagnostic(
                "`pivot` would make more than \(Self.columnLimit.grouped) columns",
                hint: "the field with few values comes first, and the one with many after `by`")
        }
        if isNew, keyNames.contains(title.plainText) {
            throw Diagnostic(
                "the value \(title.brief) would be a column, and a key has that name",
                hint: "give the key another: by NAME: …")
        }
        try Limits.requireRoom(forText: isNew || isNewRow ? cells.count * titles.values.count * 48 : 0)
        cells[row].append((column, members[keyCount + 1].value.kept()))
    }

    /// With no keys, one object.
    package var result: Value {
        var nullTitle = "null"
        while titles.contains(Value(nullTitle)) { nullTitle = "(\(nullTitle))" }
        let names = keyNames + titles.values.map { $0.isNull ? Bytes(nullTitle) : $0.plainText }
        let rows = zip(keys.values, cells).map { key, cells in
            var values = key.asList + titles.values.map { _ in .null }
            for cell in cells { values[keyCount + cell.column] = cell.value }
            return Value.object(Members(distinct: Array(zip(names, values))))
        }
        return keyCount == 0 ? rows.first ?? .object(Members()) : .list(rows)
    }
}
