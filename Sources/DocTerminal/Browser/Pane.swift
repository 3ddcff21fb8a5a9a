import DocBase
import DocCore
import DocEngine

/// The value under the cursor.
struct Selection {
    let query: BrowsedQuery
    let form: BrowsedQuery.Form
    let entry: BrowsedQuery.Entry
    let position: Int
    /// Within the entry.
    var path: [PathKey]
    /// Nil for a cell that the row lacks.
    var value: Value?

    /// From the top of the file, where there is one.
    var spelledPath: Bytes {
        let start = entry.path ?? (form == .document ? [] : [entry.name.map(PathKey.name) ?? .index(position)])
        return (start + path).spelled
    }
}

/// One view of the browser's, which fills the screen between the title and the status line.
protocol Pane: AnyObject {
    var title: String { get }
    /// Such as `row 3 of 20`.
    var progress: String { get }

    func selection() throws -> Selection?
    /// Each is at most that wide, and holds no control character but those of our own styles.
    func lines(width: Int, height: Int, isColored: Bool) throws -> [String]
    /// `page` is the count of lines that are in view.
    func move(_ key: Key, page: Int) throws
    /// Reads the data again after a write. False if what it showed is gone.
    func reload() throws -> Bool
}

/// A cursor in a long list, and the part of the list that is in view.
struct Scroll {
    var cursor: Int = 0
    private(set) var top: Int = 0

    /// Where a key leads, before the list's ends are known.
    func destination(of key: Key, page: Int) -> Int {
        switch key {
        case .up: max(0, cursor - 1)
        case .down: cursor + 1
        case .pageUp: max(0, cursor - page)
        case .pageDown: cursor + page
        case .home: 0
        case .end: .max
        default: cursor
        }
    }

    /// Scrolls as little as brings the cursor into view. After a leap it shows some of what comes next.
    mutating func visibleRange(height: Int, count: Int?) -> Range<Int> {
        if cursor >= top + 2 * height || cursor < top - height { top = cursor - height / 2 }
        top = max(0, min(max(top, cursor - height + 1), cursor, (count ?? .max) - height))
        return top..<min(top + height, count ?? .max)
    }
}

extension Value {
    /// How the browser shows it on one line.
    var browsedColor: Color? {
        switch kind {
        case .string: nil
        case .number, .bool: .cyan
        default: .dim
        }
    }
}
