import CEditLine
import DocBase
import DocCore

/// The whole terminal, until `close`.
final class FullScreen {
    var keyboard: Keyboard = Keyboard()
    private let stream: Stream

    init() throws {
        guard case let descriptor = dsh_screen_enter(), descriptor >= 0 else {
            throw Diagnostic("`browse` cannot open the terminal: \(SystemError().reason)")
        }
        stream = Stream(descriptor, color: .auto)
    }

    func close() { dsh_screen_leave() }

    /// The last column is left out, as clearing the rest of a full line would take its last character too.
    var size: (width: Int, height: Int) {
        let size = stream.size ?? (80, 24)
        return (max(10, size.columns - 1), max(4, size.rows))
    }

    static var isInterrupted: Bool { dsh_screen_is_interrupted() }

    /// The cursor stays at the end of the last line.
    func draw(_ lines: [String], showsCursor: Bool = false) {
        stream.sayAtOnce(
            "\u{1B}[H" + lines.joined(separator: "\u{1B}[K\r\n") + "\u{1B}[J\u{1B}[?25" + (showsCursor ? "h" : "l"))
    }

    /// Asks the terminal to put a text on the clipboard.
    func copy(_ text: Bytes) {
        stream.say("\u{1B}]52;c;\(text.base64)\u{7}")
    }
}
