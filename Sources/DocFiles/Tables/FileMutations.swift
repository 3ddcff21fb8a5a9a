import DocBase
import DocCore
import DocSource

/// Turns mutations into splices that touch only the bytes that change.
final class FileMutations: MutationBatch {
    private struct Update {
        let place: Place
        /// Relative to the document as it is now.
        let splice: Splice
        /// The member's new name, in a keyed collection.
        let name: Bytes?
    }

    /// The edits within one document.
    private struct Parts {
        let row: Row
        /// Nil for a large object, whose edits go straight into the file's text.
        let document: Bytes?
        var edits: PartEdits = PartEdits()
    }

    var review: Review?
    private let file: WorkingFile
    private let table: FileTable
    private var inserted: [FileTable.Appended] = []
    private var updated: [Update] = []
    /// The updates past the first `overlayLimit`, where they allow it. They bypass the table's overlay, which takes
    /// several hundred bytes for each.
    private let logged: SpliceLog = SpliceLog()
    private static let overlayLimit: Int = 10_000
    private var deleted: [Place] = []
    private var parts: [Int: Parts] = [:]
    /// The layouts inside the lists and objects of the document whose parts are being changed, by their offsets.
    private var layouts: (ordinal: Int, byHolder: [Int: Layout]) = (-1, [:])
    private var leavesComments: Bool = false
    private var overwrites: Bool = false
    private var restated: RestatedValues = RestatedValues()

    init(of table: FileTable, in file: WorkingFile) {
        self.table = table
        self.file = file
    }

    private func text(of document: NewDocument) throws -> Bytes {
        let text = try document.storedAt.flatMap(table.text) ?? table.format(document.value)
        try file.translated()?.formatLayer?.requireStorable(text)
        return text
    }

    func insert(_ document: NewDocument) throws -> Value {
        let text = try text(of: document)
        inserted.append(FileTable.Appended(text: text, name: document.name))
        return Value(token: text)
    }

    func update(_ row: borrowing Row, by revision: Revision) throws -> Value? {
        let (place, part) = (row.place, row.context?.part)
        guard let old = try part?.text() ?? row.value.rawContainer ?? table.text(at: place) else { return nil }
        // A row's cells are in the order of the columns.
        let own = file.format.hasCells ? revision.value.map(Revision.value) ?? revision : revision
        let splices = try own.splices(in: old, depth: table.depth + (part?.depth ?? 0)) {
            try layout(around: part, at: place)
        }
        guard !splices.isEmpty else { return nil }
        let new = old.applying(splices)
        try Limits.requireRoom(forText: new.count)
        if let part {
            notePart(part, of: row) { $0.edit(part, by: splices) }
        } else {
            try noteUpdate(of: row, from: old, to: new)
        }
        return Value(token: new)
    }

    private func noteUpdate(of row: borrowing Row, from old: Bytes, to new: Bytes) throws {
        try file.translated()?.formatLayer?.requireStorable(new)
        let name = try review?(row.with(Value(token: old)), Value(token: new))
        let (splice, start) = (Splice(from: old, to: new), row.place.extent.start)
        let isInside = old[0] == .openBrace && splice.range.lowerBound > 0 && splice.range.upperBound < old.count
        guard updated.count >= Self.overlayLimit, isInside, name == nil, start >= logged.end,
            !row.place.extent.range.isEmpty, table.changes[row.place.ordinal] == nil
        else { return updated.append(Update(place: row.place, splice: splice, name: name)) }
        logged.append(splice.shifted(by: start))
    }

    private func notePart(_ part: Part, of row: borrowing Row, _ change: (inout PartEdits) -> Void) {
        let document = Row(.null, place: row.place, context: RowContext(name: row.context?.name))
        change(&parts[document.place.ordinal, default: Parts(row: document, document: part.root.heldText)].edits)
    }

    private func layout(around part: Part?, at place: Place) throws -> Layout {
        guard let part, let holder = part.holder else { return try table.layout(at: place) }
        guard let text = holder.heldText else {
            return try Layout(
                around: part.extent.shifted(by: place.extent.start), isMember: holder.isObject,
                depth: table.depth + part.depth, in: ByteReader(table.text.content))
        }
        if layouts.ordinal != place.ordinal { layouts = (place.ordinal, [:]) }
        if let known = layouts.byHolder[holder.extent.start] { return known }
        let layout = try layout(around: holder, at: place).adopting(text).nested
        layouts.byHolder[holder.extent.start] = layout
        return layout
    }

    func overwrite(_ row: borrowing Row, with document: NewDocument) throws -> Value {
        let new = try text(of: document)
        overwrites = true
        if !leavesComments { leavesComments = try table.hasComment(before: row.place) }
        if let old = try table.text(at: row.place), old != new || document.name != row.context?.name {
            updated.append(Update(place: row.place, splice: Splice(from: old, to: new), name: document.name))
        }
        return Value(token: new)
    }

    func delete(_ row: borrowing Row) {
        guard let part = row.context?.part else { return deleted.append(row.place) }
        notePart(part, of: row) { $0.remove(part) }
    }

    func noteRestated(_ values: RestatedValues) { restated = values }

    func finish() throws {
        for (_, part) in parts.sorted(by: { $0.key < $1.key }) {
            guard let document = part.document else {
                let (reader, origin) = (ByteReader(table.text.content), part.row.place.extent.start)
                for splice in try part.edits.splices(in: reader, origin: origin) { logged.append(splice) }
                continue
            }
            let splices = try part.edits.splices(in: ByteReader(document))
            try noteUpdate(of: part.row, from: document, to: document.applying(splices))
        }
        parts = [:]
    }

    func stage() throws -> Staging {
        try finish()
        let changes = !inserted.isEmpty || !updated.isEmpty || !deleted.isEmpty || logged.count > 0
        // An alias shows its old value until it is saved, so an earlier statement may have changed its anchor.
        if !restated.isEmpty, changes || file.isDirty {
            file.onChange(try file.translated()?.formatLayer?.noteRestated(restated))
        }
        guard changes else { return Staging() }
        try file.version?.requireWritable()
        if !table.isSingle { try table.summarize() }
        let record = file.onChange
        record(try file.prepareToChange(table))
        for update in updated { record(try table.edit(at: update.place, update.splice, name: update.name)) }
        for place in deleted { record(table.delete(at: place)) }
        for document in inserted { record(try table.append(document.text, name: document.name)) }
        if overwrites || (!deleted.isEmpty && !inserted.isEmpty) {
            try file.translated()?.formatLayer?.noteReplacement()
        }
        try requireReadable()
        let warnings = try warnings()
        if logged.count > 0 { record(try file.apply(logged)) }
        return Staging(warnings: warnings)
    }

    /// In a `.json` file nothing may follow a list at the start.
    private func requireReadable() throws {
        guard case .sequence = table.shape, !file.format.holdsLines, !file.format.hasCells, try table.count() > 1 else {
            return
        }
        try table.scan { row in
            guard row.value.isList, try table.text.content.bytes(0..<1)[0] != .recordSeparator else { return false }
            throw Diagnostic(
                "\(file.name) would start with a list, and so be read as that list alone", hint: "name the file .jsonl")
        }
    }

    private func warnings() throws -> [Diagnostic] {
        var warnings: [Diagnostic] = []
        if leavesComments {
            warnings.append(
                Diagnostic(
                    "documents move, and the comments between them in \(file.name) stay where they are", kind: .warning)
            )
        }
        if case .sequence = table.shape, !file.format.holdsLines, !file.format.hasCells, !deleted.isEmpty,
            try table.count() == 1
        {
            warnings.append(
                Diagnostic(
                    "\(file.name) is left with one document, and so will be read as a single value",
                    hint: "name the file .jsonl to keep it a collection", kind: .warning))
        }
        return warnings
    }
}
