/// What has been written into a column, as far as its type decides whether that reads back.
package struct ColumnContents {
    /// The first text that only a column of text gives back.
    package private(set) var text: Value?
    package private(set) var hasEmptyText: Bool = false
    package private(set) var number: Value?
    package private(set) var bool: Value?

    package init() {}

    package mutating func note(_ value: Value) {
        if let own = value.text {
            if own.isEmpty {
                hasEmptyText = true
            } else if text == nil, !CellKinds(of: own, allowsComma: false).hasCurrency {
                text = value.kept()
            }
        } else if value.kind == .number, number == nil {
            number = value.kept()
        } else if value.kind == .bool {
            bool = bool ?? value
        }
    }

    /// Notes the values of another, which come later.
    package mutating func formUnion(_ other: ColumnContents) {
        (text, number, bool) = (text ?? other.text, number ?? other.number, bool ?? other.bool)
        hasEmptyText = hasEmptyText || other.hasEmptyText
    }

    /// A value that a column of that type gives back as another kind.
    package func misread(as type: ColumnType) -> Value? { type.isText ? bool ?? number : text }
}
