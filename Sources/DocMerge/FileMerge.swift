import DocBase
import DocCore
import DocFiles
import DocSource

/// Merges two versions of a data file that stem from one, as a merge driver of Git does.
///
/// The values are merged first. A text then has to be found that has the merged value, and also every comment and every
/// change of spelling of both sides. Each candidate is read again, so none has to be trusted.
package struct FileMerge {
    package private(set) var text: Bytes = .empty
    /// Each with its path; empty if the merge is clean.
    package private(set) var conflicts: [String] = []
    private let name: String
    private let monitor: Monitor
    /// Set where a side has renamed a column, or the first row is no header. The two look the same.
    private var isHeadless: Bool = false

    /// The name's ending gives the format.
    package init(base: Bytes, ours: Bytes, theirs: Bytes, named name: String, monitor: Monitor) throws {
        (self.name, self.monitor) = (name, monitor)
        guard base != theirs, ours != theirs, base != ours else {
            text = base == ours ? theirs : ours
            return
        }
        let encodings = try [base, ours, theirs].map {
            try TextEncoding(of: MemoryContent($0), name: name, isStrict: false)
        }
        let texts = try zip(encodings, [base, ours, theirs]).map {
            try Self.whole($0.decode(MemoryContent($1), name: name, monitor: monitor))
        }
        guard !texts.contains(where: { $0.contains(0) }) else {
            (text, conflicts) = (ours, ["the file is binary, and both have changed it"])
            return
        }
        var sides = try? texts.map(read)
        let headers = sides?.compactMap(\.columnNames) ?? []
        if Set(headers.map(\.count)).count == 1, Set(headers.map(Set.init)).count > 1, headers.count == 3 {
            isHeadless = true
            sides = try? texts.map(read)
        }
        if let sides {
            try merge(sides[0], sides[1], sides[2])
        } else {
            let lines = try TextMerge(base: texts[0], ours: texts[1], theirs: texts[2], isEager: false)
            (text, conflicts) = (
                try lines.markedText(),
                lines.isClean ? [] : ["a version does not parse, and both have changed the same lines"]
            )
        }
        try monitor.check()
        text = try Self.whole(encodings[1].encode(MemoryContent(text), monitor: monitor))
    }

    private func read(_ text: Bytes) throws -> LooseText {
        try LooseText(text, named: name, isHeadless: isHeadless, monitor: monitor)
    }

    private static func whole(_ content: any ByteContent) throws -> Bytes { try content.bytes(0..<content.count) }

    private mutating func merge(_ base: LooseText, _ ours: LooseText, _ theirs: LooseText) throws {
        let prose = FileEnding(of: name).format?.printer == .markdown ? Bytes("body") : nil
        // Git gives an empty base where both have added the file.
        let old = base.text.isEmpty && ours.value.isObject ? Value.object(Members()) : base.value
        var texts: [Bytes] = []
        for side in [ours, theirs] {
            var values = ValueMerge(prefersOurs: texts.isEmpty, prose: prose)
            let value = try values.merge(old, ours.value, theirs.value) ?? .null
            conflicts = values.conflicts.map {
                "\($0.path.isEmpty ? "the whole value" : $0.path.spelled.string): \($0.cause)"
            }
            conflicts += Self.deletedColumns(in: value, base, [ours, theirs]).map {
                "\(Names.quoted($0)): one side deleted this column, and the other filled a cell of it"
            }
            let found = try text(holding: value, base, ours, theirs)
            if let found, conflicts.isEmpty {
                text = found
                return
            }
            // Failing that, each side at least shows all that it has.
            texts.append(
                found ?? (try? side.text(holding: value)).flatMap {
                    Self.keepsComments(of: side, from: base, in: $0) ? $0 : nil
                } ?? side.text)
        }
        if texts[0] == texts[1] { texts = [ours.text, theirs.text] }
        let lines = try TextMerge(ours: texts[0], theirs: texts[1])
        text = try lines.markedText()
        if conflicts.isEmpty { conflicts = ["the values merge, but the comments or the layout around them do not"] }
    }

    private static func deletedColumns(in rows: Value, _ base: LooseText, _ sides: [LooseText]) -> [String] {
        (base.columnNames ?? []).filter { name in
            sides.contains { $0.columnNames?.contains(name) == false } && rows.containsElement { $0[name] != nil }
        }
    }

    private func text(holding value: Value, _ base: LooseText, _ ours: LooseText, _ theirs: LooseText) throws -> Bytes?
    {
        func reads(_ text: Bytes) -> Bool {
            guard let own = try? read(text) else { return false }
            return (try? own.holds(value)) == true
                && own.flawCount <= max(ours.flawCount, theirs.flawCount)
                    + (own.columnNames == nil ? 0 : max(0, min(ours.flawCount, theirs.flawCount) - base.flawCount))
        }
        func merged(_ texts: [Bytes]) throws -> Bytes? {
            let lines = try TextMerge(base: texts[0], ours: texts[1], theirs: texts[2], isEager: true)
            guard lines.isClean, case let text = try lines.text(prefersOurs: true) else { return nil }
            return reads(text) ? text : nil
        }
        if let text = try merged([base.text, ours.text, theirs.text]) { return text }
        // Once all three have the merged value, they differ only in comments and spelling.
        guard let edited = try? [base.text.isEmpty ? theirs : base, ours, theirs].map({ try $0.text(holding: value) })
        else { return nil }
        // Each side has put the other's new columns last, and it is ours that are to come first.
        let bothAddColumns = [ours, theirs].allSatisfy { $0.columnNames?.count ?? 0 > base.columnNames?.count ?? 0 }
        let text =
            try (bothAddColumns ? nil : merged(edited))
            ?? (Self.wordCounts(in: edited[0]) == Self.wordCounts(in: edited[2]) && reads(edited[1]) ? edited[1] : nil)
        return text.flatMap { text in
            [ours, theirs].allSatisfy { Self.keepsComments(of: $0, from: base, in: text) } ? text : nil
        }
    }

    /// Whether a text has the words that a side has added, and that are no part of its value.
    private static func keepsComments(of side: LooseText, from base: LooseText, in text: Bytes) -> Bool {
        let (plain, kept) = (wordCounts(in: (try? base.text(holding: side.value)) ?? base.text), wordCounts(in: text))
        return wordCounts(in: side.text).allSatisfy { word, count in
            count - plain[word, default: 0] <= kept[word, default: 0]
        }
    }

    private static func wordCounts(in text: Bytes) -> [Bytes: Int] {
        Dictionary(text.words.lazy.filter { $0[0].isWordPart }.map { ($0, 1) }, uniquingKeysWith: +)
    }
}
