import DocBase
import DocCore

/// The documents at one place in a file, with the changes that the open transaction has made to them.
///
/// Changes are an overlay on the unchanged text, so that places and indexes stay valid and many small
/// edits cost no more than one big one. They become splices at the commit.
package final class FileTable: Table {
    package enum Shape {
        case list(Container)
        /// JSON Lines, or other values one after another.
        case sequence(Container)
        /// A `.json` file with nothing in it, which becomes a list.
        case blank
        /// The members of an object.
        case keyed(Container)
        case single(Extent)
    }

    package struct Change {
        package let extent: Extent
        /// Relative to the stored document; nil if it is deleted.
        let splice: Splice?
        package let name: Bytes?
    }

    struct Appended {
        let text: Bytes
        let name: Bytes?
    }

    package typealias Summary = TableScan.Summary

    package let text: JSONText
    /// The member names that lead here from the top of the file.
    package let path: [String]
    package let shape: Shape
    /// The layout of the line on which the table starts.
    let surroundings: Layout
    package let monitor: Monitor

    package private(set) var summary: Summary?
    package private(set) var changes: [Int: Change] = [:]
    private(set) var appended: [Appended?] = []
    private(set) var deletedCount: Int = 0
    /// Members of a keyed table that a later one of the same name overrides, by that name.
    private var overridden: [Bytes: [Extent]]?
    /// Of a keyed table.
    var outline: Outline?
    package var lookups: Lookups = Lookups()
    private var appender: EntryAppender?
    private var documentLayout: Layout?
    /// How many of the first documents are known to be deleted, and where the last stored one of those ends.
    private var deletedStart: (count: Int, lead: Int?) = (0, nil)

    init(text: JSONText, path: [String], shape: Shape, surroundings: Layout, monitor: Monitor) {
        self.text = text
        self.path = path
        self.shape = shape
        self.surroundings = surroundings
        self.monitor = monitor
    }

    package var container: Container? {
        switch shape {
        case .list(let container), .sequence(let container), .keyed(let container): container
        case .blank, .single: nil
        }
    }

    package var form: TableForm {
        switch shape {
        case .list, .sequence, .blank: .list
        case .keyed: .keyed
        case .single: .single
        }
    }

    package var byteCount: Int {
        if case .single(let extent) = shape { extent.range.count } else { text.content.count }
    }

    package var unchangedContent: (any ByteContent)? { isDirty ? nil : text.content }

    package var repeatedNames: [Bytes] { overridden?.keys.sorted { $0.order(against: $1) < 0 } ?? [] }

    package var isDirty: Bool { !changes.isEmpty || !appended.isEmpty }

    /// The count of brackets around a document.
    package var depth: Int { container?.depth ?? (isSingle ? path.count : 1) }

    /// Checks all of the table, if that has not been done.
    @discardableResult
    package func summarize() throws -> Summary {
        if summary == nil { try readThrough() }
        return summary ?? Summary(count: 0, last: nil)
    }

    package func count() throws -> Int {
        try summarize().count + appended.count - deletedCount - (overridden?.values.reduce(0) { $0 + $1.count } ?? 0)
    }

    /// One more than its last ordinal, once it has been scanned.
    var ordinalCount: Int { (summary?.count ?? 0) + appended.count }

    /// Nil where only a scan can tell.
    var lastPlace: Place? {
        guard let summary, !isKeyed else { return nil }
        if let last = appended.last { return last.map { _ in Place(ordinal: summary.count + appended.count - 1) } }
        return summary.last.flatMap {
            isDeleted(summary.count - 1) ? nil : Place(ordinal: summary.count - 1, extent: $0)
        }
    }

    private func isDeleted(_ ordinal: Int) -> Bool {
        guard let index = summary.map({ ordinal - $0.count }), index >= 0 else {
            return changes[ordinal].map { $0.splice == nil } ?? false
        }
        return index < appended.count && appended[index] == nil
    }

    // MARK: Scanning

    package func scan(fields: [SlotField], parallel: ParallelPlan?, visit: (borrowing Row) throws -> Bool) throws {
        if case .single(let extent) = shape {
            summary = Summary(count: 1, last: extent)
            _ = try row(at: Place(ordinal: 0, extent: extent)).map { try visit($0) }
            return
        }
        // A queue is emptied from its start, and need not pass over the same documents each time.
        while isDeleted(deletedStart.count) {
            deletedStart = (deletedStart.count + 1, changes[deletedStart.count]?.extent.end ?? deletedStart.lead)
        }
        if let container, deletedStart.count == 0 || deletedStart.count < summary?.count ?? 0 {
            if isKeyed, overridden == nil { overridden = try findOverridden(in: container) }
            let pass = try TableScan.run(
                container, in: text, after: deletedStart.lead.map { (deletedStart.count, $0) }, fields: fields,
                parallel: parallel, monitor: monitor,
                overlay: changes.isEmpty && !isKeyed ? nil : overlay, visit: visit)
            summary = summary ?? pass.summary
            guard !pass.isStopped else { return }
        }
        let stored = summary ?? Summary(count: 0, last: nil)
        summary = stored
        for index in appended.indices.dropFirst(max(0, deletedStart.count - stored.count)) {
            if let row = try row(at: Place(ordinal: stored.count + index)), try !visit(row) { return }
        }
    }

    private func overlay(_ stored: Row, in chunk: Chunk) -> Row? {
        var row = stored
        let change = changes[row.place.ordinal]
        if isKeyed {
            let name = chunk.name(of: row.place.extent)
            if overridden?[name]?.contains(row.place.extent) == true { return nil }
            row.context = RowContext(name: change?.name ?? name.kept())
        }
        guard let change else { return row }
        return change.splice.map { row.with(Value(token: chunk.bytes(change.extent.range).applying([$0]))) }
    }

    private func findOverridden(in container: Container) throws -> [Bytes: [Extent]] {
        guard let repeated = try outline?.hashesOfRepeatedNames(), !repeated.isEmpty else { return [:] }
        var (latest, overridden): ([Bytes: Extent], [Bytes: [Extent]]) = ([:], [:])
        try forEachName(in: container) { borrowed, extent in
            guard repeated.contains(borrowed.stableHash), case let name = borrowed.kept(),
                let earlier = latest.updateValue(extent, forKey: name)
            else { return }
            overridden[name, default: []].append(earlier)
        }
        return overridden
    }

    private func forEachName(in container: Container, _ visit: (Bytes, Extent) -> Void) throws {
        let chunk = Chunk(text: text, container: container)
        var lead = container.start
        while true {
            try chunk.read(from: lead, until: lead + Chunk.size)
            for extent in chunk.extents { visit(chunk.name(of: extent), extent) }
            if case .closed = chunk.ending { return }
            lead = chunk.next
            try monitor.check()
        }
    }

    // MARK: Single documents

    /// The document's text as it is now; nil if it has been deleted.
    package func text(at place: Place) throws -> Bytes? {
        guard !place.extent.range.isEmpty else { return appendedDocument(at: place)?.text }
        guard let change = changes[place.ordinal] else { return try storedText(at: place) }
        return try change.splice.map { try storedText(at: place).applying([$0]) }
    }

    private func storedText(at place: Place) throws -> Bytes {
        let bytes = try text.content.bytes(place.extent.range)
        guard text.content.hasGrown, bytes[0].isWhitespace || (try? Value(parsing: bytes, name: text.name)) == nil
        else {
            return bytes
        }
        throw Diagnostic.changedWhileReading(text.name)
    }

    package func row(at place: Place) throws -> Row? {
        guard let text = try text(at: place) else { return nil }
        return Row(Value(token: text), place: place, context: isKeyed ? RowContext(name: try name(at: place)) : nil)
    }

    private func appendedDocument(at place: Place) -> Appended? {
        guard let index = summary.map({ place.ordinal - $0.count }), appended.indices.contains(index) else {
            return nil
        }
        return appended[index]
    }

    private func name(at place: Place) throws -> Bytes? {
        guard !place.extent.range.isEmpty else { return appendedDocument(at: place)?.name }
        return try changes[place.ordinal]?.name ?? storedName(of: place.extent)
    }

    private func storedName(of extent: Extent) throws -> Bytes? {
        let head = try text.content.bytes(extent.lead..<extent.start)
        return Value(token: head.slice(try ByteReader(head).nameRange(of: extent.shifted(by: -extent.lead)))).text
    }

    /// The layout for parts that an edit adds to a document.
    func layout(at place: Place) throws -> Layout {
        if isSingle { return surroundings }
        if let documentLayout { return documentLayout }
        guard let container, !place.extent.range.isEmpty else { return try makeAppender().entryLayout }
        let layout = try EntryAppender(
            to: container, last: place.extent, in: ByteReader(text.content), layout: surroundings
        ).entryLayout
        documentLayout = layout
        return layout
    }

    /// Whether a comment stands before that document.
    func hasComment(before place: Place) throws -> Bool {
        try place.extent.end > 0 && Gap(at: place.extent.lead, in: ByteReader(text.content)).commentEnd != nil
    }

    // MARK: Changes. Each returns the step that takes it back.

    package typealias Reversal = () -> Void

    /// Applies a splice to a document as it is now. `name` renames a member of a keyed table.
    package func edit(at place: Place, _ splice: Splice, name: Bytes? = nil) throws -> Reversal {
        let isStored = !place.extent.range.isEmpty
        let earlier = changes[place.ordinal]
        let isFirstEdit = isStored && earlier == nil
        let new = isFirstEdit && !lookups.tracksEdits ? nil : try text(at: place)?.applying([splice])
        let reversal: Reversal
        if !isStored, let new {
            reversal = setAppended(Appended(text: new, name: try name ?? self.name(at: place)), at: place)
        } else {
            let combined =
                try isFirstEdit ? splice : new.map { Splice(from: try text.content.bytes(place.extent.range), to: $0) }
            reversal = setChange(Change(extent: place.extent, splice: combined, name: name ?? earlier?.name), at: place)
        }
        lookups.noteChange(to: new == nil ? nil : try row(at: place))
        return reversal
    }

    package func delete(at place: Place) -> Reversal {
        let reversal =
            place.extent.range.isEmpty
            ? setAppended(nil, at: place) : setChange(Change(extent: place.extent, splice: nil, name: nil), at: place)
        deletedCount += 1
        lookups.noteChange(to: nil)
        return { [self] in
            deletedCount -= 1
            deletedStart = (0, nil)
            reversal()
        }
    }

    /// The text that a new document gets.
    package func format(_ value: Value) throws -> Bytes {
        try makeAppender().format(value)
    }

    package func append(_ text: Bytes, name: Bytes?) throws -> Reversal {
        let place = Place(ordinal: try summarize().count + appended.count)
        appended.append(Appended(text: text, name: name))
        lookups.noteChange(to: Row(Value(token: text), place: place, context: name.map { RowContext(name: $0) }))
        return { [self] in
            appended.removeLast()
            lookups.forget()
        }
    }

    private func setChange(_ change: Change, at place: Place) -> Reversal {
        let earlier = changes.updateValue(change, forKey: place.ordinal)
        return { [self] in
            changes[place.ordinal] = earlier
            lookups.forget()
        }
    }

    private func setAppended(_ document: Appended?, at place: Place) -> Reversal {
        let index = place.ordinal - (summary?.count ?? 0)
        let earlier = appended[index]
        appended[index] = document
        return { [self] in
            appended[index] = earlier
            lookups.forget()
        }
    }

    // MARK: From changes to splices

    private static var emptyList: Bytes { Bytes("[]\n") }

    private func makeAppender() throws -> EntryAppender {
        if let appender { return appender }
        let reader = container == nil ? ByteReader(Self.emptyList) : ByteReader(text.content)
        let container = container ?? .opened(by: .openBracket, at: 0, inside: 0)
        let made = try EntryAppender(to: container, last: summarize().last, in: reader, layout: surroundings)
        appender = made
        return made
    }

    /// The changes as edits of the file's text.
    package func splices() throws -> [Splice] {
        guard case .sequence(let container) = shape else { return try plainSplices() }
        let seams = Set(
            changes.values.map(\.extent).filter { $0.lead == $0.start && $0.lead > container.start }.map(\.start))
        return seams.isEmpty
            ? try plainSplices() : try plainSplices().keepingValuesApart(at: seams, in: ByteReader(text.content))
    }

    private func plainSplices() throws -> [Splice] {
        var splices: [Splice] = []
        var removed: [Extent] = []
        let reader = ByteReader(text.content)
        for (_, change) in changes {
            if let splice = change.splice {
                splices.append(splice.shifted(by: change.extent.start))
            } else {
                removed.append(change.extent)
            }
            if let name = change.name {
                splices.append(Splice(try reader.nameRange(of: change.extent), Value.string(name).json))
            }
            // Otherwise a member that this one overrides would come back.
            if change.splice == nil || change.name != nil, let overridden, !overridden.isEmpty,
                let name = try storedName(of: change.extent)
            {
                removed += overridden[name] ?? []
            }
        }
        let added = appended.compactMap { $0 }
        guard !removed.isEmpty || !added.isEmpty else { return splices }
        let appender = try makeAppender()
        let entries = added.map { document in
            document.name.map { appender.member(named: $0, text: document.text) } ?? document.text
        }
        splices += try appender.splices(removing: removed.sorted { $0.start < $1.start }, appending: entries)
        guard case .blank = shape else { return splices }
        let end = text.content.count
        let endsInComment = try Gap(at: text.start(), in: reader).commentEnd == end
        return [
            Splice(
                inserting: try Bytes(joining: [Bytes(endsInComment ? "\n" : ""), Self.emptyList.applying(splices)]),
                at: end)
        ]
    }
}
