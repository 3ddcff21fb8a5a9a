import DocCore
import DocEngine
import DocOutput

/// A text that may be longer than the screen: a value, or the help.
final class TextPane: Pane {
    let title: String
    private let text: String
    private let shown: Selection?
    private var wrapped: (width: Int, lines: [String]) = (0, [])
    private var top: Int = 0

    init(title: String, text: String, of shown: Selection? = nil) {
        (self.title, self.text, self.shown) = (title, text, shown)
    }

    var progress: String { "line \((top + 1).grouped) of \(wrapped.lines.count.grouped)" }

    func selection() -> Selection? { shown }

    func lines(width: Int, height: Int, isColored: Bool) -> [String] {
        if wrapped.width != width {
            let lines = text.substituting("\r\n", with: "\n").substituting("\t", with: "    ").parts(separatedBy: "\n")
            wrapped = (width, lines.flatMap { Display.wrapped(Display.escaped($0), to: width) })
        }
        top = max(0, min(top, wrapped.lines.count - height))
        return Array(wrapped.lines[top...].prefix(height))
    }

    func move(_ key: Key, page: Int) {
        var scroll = Scroll()
        scroll.cursor = top
        top = min(scroll.destination(of: key, page: page), wrapped.lines.count)
    }

    func reload() -> Bool { shown == nil }
}
