import DocBase
import DocCore

/// The type that a new column needs for its values.
package struct ColumnGuess {
    package enum Form {
        /// Nothing but null so far.
        case unknown
        case bool, integer, text, json
        /// With whether a binary fraction holds each without loss.
        case decimal(fitsDoubles: Bool)
    }

    package let name: String
    package fileprivate(set) var form: Form = .unknown

    fileprivate init(name: String) {
        self.name = name
    }

    fileprivate mutating func note(_ value: Value) {
        switch (value.kind, form) {
        case (.null, _), (_, .json), (.string, .text), (.bool, .bool), (.number, .decimal(fitsDoubles: false)): break
        case (.string, .unknown): form = .text
        case (.bool, .unknown): form = .bool
        case (.number, .unknown), (.number, .integer):
            form = value.numeral?.integer != nil ? .integer : .decimal(fitsDoubles: value.fitsDouble)
        case (.number, .decimal): form = .decimal(fitsDoubles: value.fitsDouble || value.numeral?.integer != nil)
        default: form = .json
        }
        // PostgreSQL's text cannot hold it.
        if case .text = form, value.text?.withBuffer({ $0.contains(0) }) == true { form = .json }
    }
}

extension ColumnGuess.Form {
    /// For the values of both.
    fileprivate func widened(by other: Self) -> Self {
        switch (self, other) {
        case (.unknown, _), (.bool, .bool), (.text, .text), (.integer, .integer), (.integer, .decimal): other
        case (_, .unknown), (.decimal, .integer): self
        case (.decimal(let fits), .decimal(let otherFits)): .decimal(fitsDoubles: fits && otherFits)
        default: .json
        }
    }
}

/// Goes through new documents for the columns that they need.
struct ColumnSurvey {
    private(set) var guesses: [ColumnGuess] = []
    /// Nil for a column that the table has.
    private var positions: [Bytes: Int?]
    /// The names of the latest document, which the next most likely has too.
    private var recent: [(name: Bytes, position: Int?)] = []
    private var documentCount: Int = 0
    /// The values of the columns that might become the key, with their positions.
    private var keys: [(position: Int, values: [Value])] = []
    private let isNewTable: Bool

    init(known: [String]) {
        positions = Dictionary(known.map { (Bytes($0), nil) }) { first, _ in first }
        isNewTable = known.isEmpty
    }

    /// The field that can be the primary key, if there is one.
    var key: String? {
        guard let guess = ["id", "_id"].lazy.compactMap({ name in guesses.first { $0.name == name } }).first,
            let values = keys.first(where: { guesses[$0.position].name == guess.name })?.values,
            values.count == documentCount
        else { return nil }
        switch guess.form {
        case .integer:
            let numbers = values.compactMap { $0.numeral?.integer }
            return zip(numbers, numbers.dropFirst()).allSatisfy(<) || Set(numbers).count == documentCount
                ? guess.name : nil
        case .text: return Set(values.compactMap(\.text)).count == documentCount ? guess.name : nil
        default: return nil
        }
    }

    /// Call it before anything else is noted. Many are shared among the cores.
    mutating func note(_ documents: [Value]) {
        let count = max(1, min(WorkerThread.processorCount, documents.count / 20_000))
        let parts = Scheduler.map(partitions: count, threads: count) { [blank = self] number in
            var part = blank
            for index in documents.count * number / count..<documents.count * (number + 1) / count {
                part.note(documents[index])
            }
            return part
        }
        for part in parts { absorb(part) }
    }

    private mutating func absorb(_ part: ColumnSurvey) {
        for (own, guess) in part.guesses.enumerated() {
            guard let position = position(of: Bytes(guess.name)) else { continue }
            guesses[position].form = guesses[position].form.widened(by: guess.form)
            for index in keys.indices where keys[index].position == position {
                keys[index].values += part.keys.first { $0.position == own }?.values ?? []
            }
        }
        documentCount += part.documentCount
    }

    mutating func note(_ document: Value) {
        var index = 0
        document.forEachMember { name, value in
            if index >= recent.count || recent[index].name != name {
                recent = recent.prefix(index) + [(name.kept(), position(of: name))]
            }
            if let position = recent[index].position { note(value.asCell, at: position) }
            index += 1
        }
        documentCount += 1
    }

    mutating func note(_ value: Value, in name: Bytes) {
        if let position = position(of: name) { note(value.asCell, at: position) }
    }

    private mutating func note(_ value: Value, at position: Int) {
        guesses[position].note(value)
        for index in keys.indices where keys[index].position == position && !value.isNull {
            keys[index].values.append(value)
        }
    }

    private mutating func position(of name: Bytes) -> Int? {
        if let known = positions[name] { return known }
        positions[name.kept()] = guesses.count
        if isNewTable, ["id", "_id"].contains(name.string) { keys.append((guesses.count, [])) }
        guesses.append(ColumnGuess(name: name.string))
        return guesses.count - 1
    }
}

/// Picks the values of some columns out of documents.
package final class CellReader {
    private let names: [Bytes]
    private let positions: [Bytes: Int]
    private var cells: [Value?]

    package init(columns: [String]) {
        names = columns.map { Bytes($0) }
        positions = Dictionary(zip(names, 0...)) { first, _ in first }
        cells = columns.map { _ in nil }
    }

    /// With nil for a field that it lacks. They borrow from the document.
    package func cells(of document: Value) -> [Value?] {
        for index in cells.indices { cells[index] = nil }
        var next = 0
        document.forEachMember { name, value in
            guard let position = next < names.count && names[next] == name ? next : positions[name] else { return }
            (cells[position], next) = (value, position + 1)
        }
        return cells
    }
}

extension Value {
    /// They borrow from this value, which saves counting references.
    fileprivate func forEachMember(_ visit: (Bytes, Value) -> Void) {
        guard case .rawObject(let text) = self else {
            for (name, value) in members ?? Members() { visit(name, value) }
            return
        }
        var cursor = EntryCursor(text.borrowed)
        while cursor.advance() { visit(cursor.name, cursor.value) }
    }

    /// Without a wrapper. NaN and the infinities, which the language takes for null, are their names.
    package var asCell: Value {
        guard isObject, let plain = wrapped else { return self }
        return plain.isNull ? wrapper?.content ?? plain : plain
    }

    package var fitsDouble: Bool {
        // Fifteen digits always do.
        if case .number(let digits) = self, digits.count <= 15, digits.withBuffer({ $0.allSatisfy { $0 <= 0x39 } }) {
            return true
        }
        return exactDouble != nil
    }

    /// The binary fraction whose shortest spelling is this number; nil if there is none.
    package var exactDouble: Double? {
        if let short = SortKey.shortDouble(of: self) { return short }
        guard let double = Double(json.string), double.isFinite else { return nil }
        return Equality.exact.holds(self, .number(Bytes(double.description))) ? double : nil
    }
}
