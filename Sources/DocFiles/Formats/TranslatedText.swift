import DocBase
import DocCore
import DocSource

/// The way from the text that a file stores to its JSON, through compression, an encoding and a format, and the way
/// back for edits.
final class TranslatedText {

    private let format: FileFormat
    /// The first is on the stored text, and each other on the text of the one before.
    private var layers: [any Translation] = []
    private let expanded: any ByteContent

    /// `isUnicode`: a byte-order mark has told its encoding.
    init(_ stored: SourceText, format: FileFormat, compression: Compression?, isUnicode: Bool) throws {
        var source = stored
        var isUnicode = isUnicode
        if let compression {
            let bytes = try compression.expanding(stored.content, name: stored.name, monitor: stored.monitor).collect()
            let encoding = try TextEncoding(of: bytes, as: stored, format: format)
            (source.content, isUnicode) = (
                try encoding.decode(bytes, name: stored.name, monitor: stored.monitor), !encoding.isIdentity
            )
        }
        (self.format, expanded) = (format, source.content)
        if let encoding = source.reading.encoding, !isUnicode {
            layers.append(NamedEncoding(source, encoding: encoding))
            source.content = try layers[0].text()
        }
        if source.reading.isLenient { layers.append(try FilteredLines(source, mode: .keepsJSON)) }
        if case .translated(_, let translate) = format.reader { layers.append(try translate(source)) }
    }

    var holdsLines: Bool { format.holdsLines || layers.last?.holdsLines == true }
    var remarks: [Diagnostic] { layers.flatMap(\.remarks) }
    /// The one that makes its JSON.
    var formatLayer: (any Translation)? { layers.last }

    func json() throws -> any ByteContent { try layers.last?.text() ?? expanded }

    /// `stored` is the text that it was made from.
    func carryBack(_ edited: SplicedContent, to stored: SplicedContent) throws -> (
        text: SplicedContent, warnings: [Diagnostic]
    ) {
        guard let last = layers.last else { return (edited, []) }
        return try carryBack(formatEdits: last.sourceEdits(for: edited), to: stored)
    }

    /// The same for edits of the text that the last layer reads.
    func carryBack(formatEdits: (splices: SpliceLog, warnings: [Diagnostic]), to stored: SplicedContent) throws -> (
        text: SplicedContent, warnings: [Diagnostic]
    ) {
        var (splices, warnings) = formatEdits
        for layer in layers.dropLast().reversed() {
            let own = try layer.sourceEdits(for: SplicedContent(unchanged: layer.text()).applying([], and: splices))
            (splices, warnings) = (own.splices, warnings + own.warnings)
        }
        return (stored.applying([], and: splices), warnings)
    }
}

extension TextEncoding {
    /// `--strict` is about JSON, and an encoding that the user names may be one that is otherwise refused.
    package init(of raw: any ByteContent, as source: SourceText, format: FileFormat) throws {
        do {
            try self.init(of: raw, name: source.name, isStrict: source.options.isStrict && !format.hasCells)
        } catch let error as Diagnostic where error.cause == .malformedData && source.reading.encoding != nil {
            self = .utf8
        }
    }
}
