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
        if let sides = try? texts.map({ try LooseText($0, named: name, monitor: monitor) }) {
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
        let lines = try TextMerge(ours: texts[0], theirs: texts[1])
        text = try lines.markedText()
        if conflicts.isEmpty { conflicts = ["the values merge, but the comments or the layout around them do not"] }
    }

    private func text(holding value: Value, _ base: LooseText, _ ours: LooseText, _ theirs: LooseText) throws -> Bytes?
    {
        func reads(_ text: Bytes) -> Bool {
            guard let read = try? LooseText(text, named: name, monitor: monitor) else { return false }
            return Equality.exact.holds(read.value, value)
                && read.hiddenCount <= max(ours.hiddenCount, theirs.hiddenCount)
        }
        func merged(_ texts: [Bytes]) throws -> Bytes? {
            let lines = try TextMerge(base: texts[0], ours: texts[1], theirs: texts[2], isEager: true)
            guard lines.isClean, case let text = try lines.text(prefersOurs: true) else { return nil }
            return reads(text) ? text : nil
        }
        if let text = try merged([base.text, ours.text, theirs.text]) { return text }
        // Once all three have the merged value, they differ only in comments and spelling.
        guard let edited = try? [base, ours, theirs].map({ try $0.text(holding: value) }) else { return nil }
        let text =
            try merged(edited)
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
