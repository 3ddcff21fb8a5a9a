import Synchronization

/// The text of some statements, and the name by which messages refer to it.
package final class Script: Sendable {
    package let name: String
    package let bytes: [UInt8]
    /// The folder that `run` paths are relative to, for a script that is a file.
    package let folder: String?
    private let secrets: Mutex<[Range<Int>]> = Mutex([])

    package init(name: String, bytes: [UInt8], folder: String? = nil) {
        self.name = name
        self.bytes = bytes.starts(with: [0xEF, 0xBB, 0xBF]) ? Array(bytes.dropFirst(3)) : bytes
        self.folder = folder
    }

    package convenience init(name: String, text: String) {
        self.init(name: name, bytes: Array(text.utf8))
    }

    /// Has a range masked wherever a message shows the text.
    package func markSecret(_ range: Range<Int>) {
        if !range.isEmpty { secrets.withLock { $0.append(range) } }
    }

    /// The text of a range, with secrets masked.
    package func shownText(_ range: Range<Int>) -> String {
        var shown = Array(bytes[range])
        for secret in secrets.withLock({ $0 }) where secret.overlaps(range) {
            for offset in secret.clamped(to: range) { shown[offset - range.lowerBound] = UInt8(ascii: "*") }
        }
        return String(decoding: shown, as: UTF8.self)
    }
}

/// A range of bytes in a script.
package struct ScriptSpan: Sendable {
    package let script: Script
    package let range: Range<Int>

    package init(script: Script, range: Range<Int>) {
        self.script = script
        self.range = range
    }

    /// For syntax that was put together with no text. Messages show the description.
    package init(describing description: String) {
        script = Script(name: "query", text: description)
        range = script.bytes.indices
    }

    package var text: String { String(decoding: script.bytes[range], as: UTF8.self) }

    /// The text with secrets masked, for messages and records.
    package var shownText: String { script.shownText(range) }

    package func through(_ last: ScriptSpan) -> ScriptSpan {
        guard last.script === script else { return self }
        return ScriptSpan(script: script, range: range.lowerBound..<max(range.upperBound, last.range.upperBound))
    }

    package var excerpt: Excerpt {
        let bytes = script.bytes
        let start = range.lowerBound
        let lineStart = bytes[..<start].lastIndex(of: .lineFeed).map { $0 + 1 } ?? 0
        let lineEnd = bytes[start...].firstIndex { $0 == .lineFeed || $0 == .carriageReturn } ?? bytes.count
        let end = min(range.upperBound, lineEnd)
        return Excerpt(
            name: script.name,
            line: bytes[..<lineStart].count { $0 == .lineFeed } + 1,
            column: bytes[lineStart..<start].count { !$0.isContinuation } + 1,
            before: script.shownText(lineStart..<start),
            marked: script.shownText(start..<end),
            after: script.shownText(end..<lineEnd))
    }
}
