/// A terminal's text styles.
package enum Color: String {
    case bold = "1"
    case dim = "2"
    case reverse = "7"
    case red = "31"
    case green = "32"
    case yellow = "33"
    case blue = "34"
    case magenta = "35"
    case cyan = "36"

    package static let reset: String = "\u{1B}[0m"

    package var start: String { "\u{1B}[\(rawValue)m" }

    package func paint(_ text: String, if isColored: Bool) -> String {
        isColored && !text.isEmpty ? start + text + Self.reset : text
    }
}
