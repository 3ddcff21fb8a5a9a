import CEditLine
import DocBase
import DocCore
import DocEngine
import DocLibc
import DocOutput
import DocSyntax

/// Paints over the line that libedit has drawn, and around it. libedit knows nothing of this, so each painting leaves
/// the line's characters and the cursor where they were.
final class LinePainter {
    private typealias Position = (row: Int, column: Int)

    private static let tallestPreview: Int = 8
    /// A longer line is not painted.
    private static let longestLine: Int = 4000

    private let screen: Stream
    private let promptWidth: Int
    private let advisor: any LineAdvisor
    /// Whether there is more on the screen than the coloured line.
    private var isDecorated: Bool = false

    init(on screen: Stream, promptWidth: Int, advisor: any LineAdvisor) {
        (self.screen, self.promptWidth, self.advisor) = (screen, promptWidth, advisor)
    }

    /// Takes away all but the colours. Those are brought up to date too if this is the last look at the line.
    func settle(_ line: [Unicode.Scalar], cursor: Int, isLast: Bool) {
        guard exchange(&isDecorated, with: false) || (isLast && !line.isEmpty), let places = places(of: line) else {
            return
        }
        paint(line, at: places, cursor: cursor, styles: styles(of: line, cursor: nil), after: "", below: [])
    }

    /// True if some of the suggestion shows.
    func decorate(_ line: [Unicode.Scalar], cursor: Int, suggestion: String, isPaused: Bool) -> Bool {
        guard !line.isEmpty, let places = places(of: line), let size = screen.size else { return false }
        let end = places[line.count]
        let rest = size.columns - end.column > 2 ? Display.cut(suggestion, to: size.columns - end.column - 1) : ""
        var preview: [String] = []
        if isPaused {
            preview = advisor.preview(
                of: String(String.UnicodeScalarView(line)), width: size.columns - 1,
                height: min(Self.tallestPreview, size.rows - end.row - 2)
            ) { !dsh_editor_is_needed() }
            guard !preview.isEmpty, !dsh_editor_is_needed() else { return !rest.isEmpty }
        }
        let styles = styles(of: line, cursor: cursor)
        isDecorated = !rest.isEmpty || !preview.isEmpty || styles.contains(.reverse)
        paint(line, at: places, cursor: cursor, styles: styles, after: rest, below: preview)
        return !rest.isEmpty
    }

    /// Where libedit has put each character, and the line's end. Nil where that is not certain, or off the screen.
    private func places(of line: [Unicode.Scalar]) -> [Position]? {
        guard let size = screen.size, promptWidth < size.columns, line.count <= Self.longestLine else { return nil }
        var (places, next): ([Position], Position) = ([], (0, promptWidth))
        for scalar in line {
            let width = scalar == "\n" ? 0 : Int(dsh_scalar_width(scalar.value))
            guard width > 0 || (scalar == "\n" && (next.column > 0 || line[places.count - 1] == "\n")) else {
                return nil
            }
            if next.column + width > size.columns { next = (next.row + 1, 0) }
            places.append(next)
            next.column += width
            if scalar == "\n" || next.column == size.columns { next = (next.row + 1, 0) }
        }
        return next.row < size.rows ? places + [next] : nil
    }

    /// With a cursor, the partner of the bracket under or before it is marked.
    private func styles(of line: [Unicode.Scalar], cursor: Int?) -> [Color?] {
        let (highlighting, start) = advisor.highlighting(of: String(String.UnicodeScalarView(line)))
        var offsets = [start]
        for scalar in line { offsets.append(offsets[offsets.count - 1] + UTF8.width(scalar)) }
        let partner = cursor.flatMap {
            highlighting.partners[offsets[$0]] ?? highlighting.partners[offsets[max(0, $0 - 1)]]
        }
        var spans = highlighting.spans[...]
        return offsets.dropLast().map { offset in
            spans = spans.drop { $0.range.upperBound <= offset }
            return offset == partner
                ? .reverse : spans.first.flatMap { $0.range.contains(offset) ? $0.role.color : nil }
        }
    }

    private func paint(
        _ line: [Unicode.Scalar], at places: [Position], cursor: Int, styles: [Color?], after suggestion: String,
        below: [String]
    ) {
        var (output, row, style) = ("", places[cursor].row, Color?.none)
        // A line feed makes room at the bottom of the screen, which a move down would not.
        func move(to place: Position) {
            output += place.row < row ? "\u{1B}[\(row - place.row)A" : String(repeating: "\n", count: place.row - row)
            output += place.column == 0 ? "\r" : "\r\u{1B}[\(place.column)C"
            row = place.row
        }
        for index in line.indices where line[index] != "\n" {
            if index == 0 || places[index].row != row || line[index - 1] == "\n" { move(to: places[index]) }
            if styles[index] != style { output += Color.reset + (styles[index]?.start ?? "") }
            style = styles[index]
            output.unicodeScalars.append(line[index])
        }
        output += Color.reset
        move(to: places[line.count])
        output += "\u{1B}[J" + Color.dim.paint(suggestion, if: true)
        for text in below {
            move(to: (row + 1, 0))
            output += Color.dim.paint(text, if: true)
        }
        move(to: places[cursor])
        screen.sayAtOnce(output)
    }
}

extension Highlighting.Role {
    /// These are readable on light and on dark backgrounds.
    fileprivate var color: Color {
        switch self {
        case .keyword: .magenta
        case .function: .blue
        case .variable: .bold
        case .string: .green
        case .constant: .cyan
        case .comment: .dim
        }
    }
}
