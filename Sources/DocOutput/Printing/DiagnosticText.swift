import DocBase
import DocCore

extension Diagnostic {
    /// The message as people read it: place and cause, the line with a caret, and hints.
    package func rendered(isColored: Bool = false, width: Int? = nil) -> String {
        let place = excerpt ?? span?.excerpt
        let (label, color): (String, Color) = kind == .warning ? ("warning:", .yellow) : ("error:", .red)
        let prefix =
            place.map { Color.bold.paint(Display.escaped("\($0.name):\($0.line):\($0.column):"), if: isColored) + " " }
            ?? ""
        var lines = [prefix + color.paint(label, if: isColored) + " " + Display.escaped(message)]
        if let place,
            case let parts = [place.before, place.marked, place.after].map({
                Display.escaped($0.substituting("\t", with: " "))
            }), !parts.joined().trimmed.isEmpty
        {
            let caret = "^" + String(repeating: "~", count: max(0, Display.width(of: parts[1]) - 1))
            lines += [
                "  " + parts.joined(),
                String(repeating: " ", count: 2 + Display.width(of: parts[0])) + color.paint(caret, if: isColored),
            ]
        }
        if let document { lines.append("  in " + Display.escaped(document)) }
        lines += hints.map { hint in
            let parts =
                width.map { Display.wrapped(Display.escaped(hint), to: max(20, $0 - 9)) } ?? [Display.escaped(hint)]
            return "  " + Color.cyan.paint("hint:", if: isColored) + " " + parts.joined(separator: "\n        ")
        }
        return lines.joined(separator: "\n") + "\n"
    }
}
