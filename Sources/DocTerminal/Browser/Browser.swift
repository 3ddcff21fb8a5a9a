import DocBase
import DocCore
import DocEngine
import DocOutput

/// `browse`: a stack of panes on the full screen, and the keys that work on them.
package final class Browser {
    private static let hints: String = "Enter open  Esc back  / search  s sort  e edit  r referrers  ? help  q quit"
    private static let help: String = """
        arrows, h j k l   move; in a tree, left folds and right unfolds
        Page Up, Down     move by a screen
        g, G              go to the start, or to the end
        Enter             open the row or the value; on a reference, open its target
        r                 list the documents that refer to this one
        Backspace, Esc    go back
        /                 search names and values at any depth, in any case
        n                 go to the next match
        s                 sort by this column; again, in reverse
        e                 change this value: type the new one, then Enter
        d                 delete this row, or this part of a document
        u                 take back the last edit
        y                 copy the path of this value
        Ctrl-C            stop reading
        q                 leave, and print the statements that did the edits
        """
    private static let movements: [Character: Key] = [
        "h": .left, "j": .down, "k": .up, "l": .right, "g": .home, "G": .end, " ": .pageDown,
    ]

    /// The statements that did the edits, without those that have been undone.
    package internal(set) var edits: [String] = []
    /// They have been on the status line, and are worth a lasting place.
    package private(set) var warnings: [Diagnostic] = []

    let session: Session
    var panes: [any Pane] = []
    var search: DeepSearch?
    private let screen: FullScreen
    private let isColored: Bool
    private let beforeWork: () -> Void
    private var messages: [(text: String, color: Color)] = []

    /// Reads the first results, and only then takes the screen. `beforeWork` is called at each key.
    package init(_ query: BrowsedQuery, isColored: Bool, beforeWork: @escaping () -> Void) throws {
        let query = try query.settled()
        let page = try Self.firstPage(of: query)
        (session, self.isColored, self.beforeWork) = (query.session, isColored, beforeWork)
        screen = try FullScreen()
        panes = [pane(for: query, page: page)]
    }

    var pane: any Pane { panes[panes.count - 1] }
    var paneHeight: Int { screen.size.height - 3 }

    /// Returns when the user leaves, with the terminal as it was.
    package func run() {
        defer { screen.close() }
        while true {
            if !screen.keyboard.hasKey() { working { draw() } }
            switch screen.keyboard.read() {
            case .character("q"), .interrupt, .ended: return
            case .redraw: continue
            case let key:
                messages = []
                working { try handle(key) }
            }
        }
    }

    private func working(_ body: () throws -> Void) {
        beforeWork()
        let isWanted: @Sendable () -> Bool = { !FullScreen.isInterrupted }
        session.monitor.lasting(while: isWanted) {
            do { try body() } catch { report(error) }
        }
    }

    private func handle(_ key: Key) throws {
        switch key {
        case .enter: try openSelection()
        case .backspace, .escape: if panes.count > 1 { panes.removeLast() } else { say("q leaves") }
        case .character("?"): if !(pane is TextPane) { panes.append(TextPane(title: "Keys", text: Self.help)) }
        case .character("/"): try startSearch()
        case .character("n"): try findNext()
        case .character("r"): try openReferrers()
        case .character("s"): try sort()
        case .character("e"): try changeValue()
        case .character("d"): try deleteValue()
        case .character("u"): try undo()
        case .character("y"):
            guard let path = try pane.selection()?.spelledPath else { return }
            screen.copy(Bytes(Display.escaped(path.string)))
            say("copied \(path.string)")
        case .character(let letter): try pane.move(Self.movements[letter] ?? .unknown, page: paneHeight - 1)
        default: try pane.move(key, page: paneHeight - 1)
        }
    }

    static func firstPage(of query: BrowsedQuery) throws -> BrowsedQuery.Page { try query.page(from: 0, limit: 200) }

    func pane(for query: BrowsedQuery, page: BrowsedQuery.Page) -> any Pane {
        page.form == .document
            ? TreePane(page.entries[0], at: 0, of: query, form: .document, height: paneHeight)
            : TablePane(query, startingWith: page)
    }

    // MARK: The bottom of the screen

    package func say(_ text: String) {
        messages.append((text, .bold))
    }

    package func warn(_ warning: Diagnostic) {
        // The statement that it points into is none that the user has typed.
        var unplaced = warning
        if warning.span?.script.name == BrowsedQuery.scriptName { (unplaced.span, unplaced.excerpt) = (nil, nil) }
        warnings.append(unplaced)
        messages.append(("warning: " + warning.message, .yellow))
    }

    private func report(_ error: any Error) {
        let failure = error as? Diagnostic ?? Diagnostic("\(error)")
        // A Ctrl-C that has stopped some work is not to end the browser too.
        if failure.kind == .cancelled, FullScreen.isInterrupted { screen.keyboard.dropInterrupt() }
        messages.append((([failure.message] + failure.hints).joined(separator: "; "), .red))
    }

    package func confirms(_ question: String) -> Bool {
        while true {
            draw(asking: question + " [y/N] ")
            if case let key = screen.keyboard.read(), key != .redraw {
                return key == .character("y") || key == .character("Y")
            }
        }
    }

    /// Nil if the user gives up.
    func ask(_ question: String) -> String? {
        var answer = ""
        while true {
            if !screen.keyboard.hasKey() { draw(asking: question, answer: answer) }
            switch screen.keyboard.read() {
            case .enter: return answer.isEmpty ? nil : answer
            case .escape, .interrupt, .ended: return nil
            case .character(let character): answer.append(character)
            case .paste(let text): answer += text.substituting("\r\n", with: "\n").substituting("\r", with: "\n")
            case .backspace: _ = answer.popLast()
            case .clearLine: answer = ""
            default: break
            }
        }
    }

    private func draw(asking question: String? = nil, answer: String = "") {
        let (width, height) = screen.size
        var body: [String] = []
        do { body = try pane.lines(width: width, height: height - 3, isColored: isColored) } catch { report(error) }
        let path = Display.escaped((try? pane.selection())?.spelledPath.string ?? "")
        let progress = Display.width(of: path + pane.progress) + 2 <= width ? pane.progress : ""
        let status =
            Display.padded(Self.end(of: path, fitting: width), to: width - Display.width(of: progress)) + progress
        var bottom = messages.flatMap { text, color in
            Display.wrapped(Display.escaped(text.clipped(to: 1000)), to: width).map { color.paint($0, if: isColored) }
        }
        if let question {
            bottom = Display.wrapped(Display.escaped(question), to: width - 1)
            let last = bottom.removeLast()
            bottom.append(
                last + Self.end(of: Display.escaped(answer), fitting: max(1, width - Display.width(of: last))))
        }
        bottom =
            bottom.isEmpty
            ? [Color.dim.paint(Display.cut(Self.hints, to: width), if: isColored)] : bottom.suffix(height / 2)
        let title = Color.bold.paint(Display.cut(Display.escaped(pane.title), to: width), if: isColored)
        let filled = (body + repeatElement("", count: height)).prefix(max(0, height - 2 - bottom.count))
        screen.draw([title] + filled + [Color.reverse.paint(status, if: true)] + bottom, showsCursor: question != nil)
    }

    /// As much of its end as fits.
    private static func end(of text: String, fitting width: Int) -> String {
        String(Display.cut(String(text.suffix(width * 2).reversed()), to: width).reversed())
    }
}
