import DocBase
import DocCore

/// A log as JSON Lines: those of its lines that are JSON, or all of them as text.
final class FilteredLines: Translation {
    private let filter: LineFilter
    private let content: any ByteContent
    private let name: String

    init(_ source: SourceText, mode: LineFilter.Mode) throws {
        if let (message, hint) = source.located.foreignKind(wanted: "a log"), mode == .keepsJSON {
            throw source.located.diagnostic(message, at: 0, hint: hint)
        }
        filter = LineFilter(ContentStream(source.content), mode: mode)
        (content, name) = (try filter.collect(), source.name)
    }

    var holdsLines: Bool { true }
    var keepsLines: Bool { true }
    var remarks: [Diagnostic] { filter.remarks(on: name) }

    func text() -> any ByteContent { content }

    func sourceEdits(for edited: SplicedContent) throws -> (splices: SpliceLog, warnings: [Diagnostic]) {
        throw Diagnostic("\(name) is read-only when it is read as lines")
    }
}

extension LineFilter {
    func remarks(on name: String) -> [Diagnostic] {
        guard skipped.count > 0 else { return [] }
        let message = "\(skipped.count.counted("line")) of \(name) \(skipped.count == 1 ? "is" : "are") not JSON"
        return [Diagnostic("\(message), and passed over; the first is line \(skipped.first.grouped)", kind: .note)]
    }
}
