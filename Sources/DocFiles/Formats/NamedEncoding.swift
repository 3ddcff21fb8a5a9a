import DocBase
import DocCore

/// A text in the encoding that the user has named, as UTF-8.
final class NamedEncoding: Translation {
    private let source: SourceText
    private let encoding: String
    private var decoded: (any ByteContent)?

    init(_ source: SourceText, encoding: String) {
        self.source = source
        self.encoding = encoding
    }

    private func converter(
        of content: any ByteContent, encodes: Bool, describe: @escaping (Converter.Fault) -> Diagnostic
    ) throws -> Converter {
        try Converter(encoding: encoding, encodes: encodes, on: content, monitor: source.monitor, describe: describe)
    }

    var keepsLines: Bool { true }

    func text() throws -> any ByteContent {
        if let decoded { return decoded }
        guard try source.located.start() == 0 || encoding.lowercased().substituting("-", with: "") == "utf8" else {
            throw source.located.diagnostic(
                "the file has the byte-order mark of UTF-8, so it is not \(encoding)", at: 0,
                hint: "leave `encoding` out")
        }
        let text = try converter(of: source.content, encodes: false) { [source, encoding] in
            source.located.diagnostic("these bytes are no character of \(encoding)", at: $0.offset)
        }.collect()
        decoded = text
        return text
    }

    private func encoded(_ range: Range<Int>, of text: any ByteContent) throws -> any ByteContent {
        let part = SplicedContent(original: text, pieces: [.init(source: nil, range: range)])
        return try converter(of: part, encodes: true) { self.lacking(at: range.lowerBound + $0.offset, in: text) }
            .collect()
    }

    private func lacking(at offset: Int, in text: any ByteContent) -> Diagnostic {
        let character = (try? text.bytes(offset..<min(text.count, offset + 4)))?.string.unicodeScalars.first ?? "?"
        return source.with(text).located.diagnostic(
            "`\(character)` cannot be written in \(encoding), so nothing was written", at: offset,
            hint: "`export` makes a copy in UTF-8, which has every character")
    }

    /// For some characters iconv writes a similar one without a word.
    private func requireWayBack(of bytes: any ByteContent, to range: Range<Int>, in text: any ByteContent) throws {
        let back = try converter(of: bytes, encodes: false) { _ in self.lacking(at: range.lowerBound, in: text) }
            .collect()
        let (found, wanted) = (try back.bytes(0..<back.count), try text.bytes(range))
        guard found != wanted else { return }
        let same = zip(found, wanted).prefix { $0 == $1 }.count
        throw lacking(at: range.lowerBound + (wanted.prefix(same + 1).lastIndex { !$0.isContinuation } ?? 0), in: text)
    }

    /// Each stretch that stays must encode to the very bytes that it came from, which also tells where those are.
    func sourceEdits(for edited: SplicedContent) throws -> (splices: SpliceLog, warnings: [Diagnostic]) {
        let (old, splices, raw) = (edited.original, SpliceLog(), source.content)
        let refusal = Diagnostic(
            "\(source.name) cannot be edited in \(encoding) without changing its other bytes",
            hint: "`export` makes a copy in UTF-8")
        guard try !raw.bytes(0..<min(4, raw.count)).contains(0) else { throw refusal }
        var (oldEnd, rawEnd) = (0, 0)
        func pass(_ range: Range<Int>) throws {
            let bytes = try encoded(range, of: old)
            guard rawEnd + bytes.count <= raw.count,
                try Digest.of(bytes) == Digest.of(raw, in: rawEnd..<rawEnd + bytes.count)
            else { throw refusal }
            (oldEnd, rawEnd) = (range.upperBound, rawEnd + bytes.count)
        }
        let reader = ByteReader(old)
        func wholeCharacters(_ range: Range<Int>) throws -> Range<Int> {
            var start = range.lowerBound
            while try reader.byte(at: start).isContinuation { start -= 1 }
            return try start..<reader.skip(from: range.upperBound, while: \.isContinuation)
        }
        for difference in try edited.differences(widenedBy: wholeCharacters) {
            try pass(oldEnd..<difference.old.lowerBound)
            let start = rawEnd
            try pass(difference.old)
            let new = try encoded(difference.new, of: edited)
            try requireWayBack(of: new, to: difference.new, in: edited)
            splices.append(Splice(start..<rawEnd, try new.bytes(0..<new.count)))
        }
        try pass(oldEnd..<old.count)
        return (splices, [])
    }
}
