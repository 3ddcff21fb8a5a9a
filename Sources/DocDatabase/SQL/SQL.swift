import DocCore

/// A piece of SQL. Only a literal is taken as SQL: a name is quoted, and a value becomes a parameter.
package struct SQL: ExpressibleByStringInterpolation, StringInterpolationProtocol {
    private enum Part {
        case text(String)
        case value(Value)
    }

    private var parts: [Part] = []

    package init(stringLiteral text: String) { parts = [.text(text)] }

    package init(stringInterpolation: SQL) { self = stringInterpolation }

    package init(literalCapacity: Int, interpolationCount: Int) {}

    package mutating func appendLiteral(_ text: String) { parts.append(.text(text)) }

    package mutating func appendInterpolation(_ other: SQL) { parts += other.parts }

    package mutating func appendInterpolation(_ number: Int) { appendLiteral(String(number)) }

    package mutating func appendInterpolation(_ comparison: Comparison) { appendLiteral(comparison.rawValue) }

    package mutating func appendInterpolation(name: String) {
        appendLiteral("\"" + name.substituting("\"", with: "\"\"") + "\"")
    }

    package mutating func appendInterpolation(value: Value) { parts.append(.value(value)) }

    package mutating func appendInterpolation(text: String) { parts.append(.value(Value(text))) }

    /// For what the database itself has spelled, such as the name of a type.
    package mutating func appendInterpolation(trusted text: String) { appendLiteral(text) }

    package var values: [Value] { parts.compactMap { if case .value(let value) = $0 { value } else { nil } } }

    /// `mark` spells the parameter with that number, from 1 on.
    package func text(marking mark: (Int) -> String) -> String {
        var count = 0
        return parts.reduce(into: "") { text, part in
            guard case .text(let piece) = part else {
                count += 1
                text += mark(count)
                return
            }
            text += piece
        }
    }

    /// With its values in a comment, each cut at `limit` characters.
    package func description(limit: Int = .max, marking mark: (Int) -> String) -> String {
        let shown = values.map { $0.json.string.clipped(to: limit) }
        return text(marking: mark) + (shown.isEmpty ? "" : " -- " + shown.joined(separator: ", "))
    }
}

extension [SQL] {
    package func joined(by separator: SQL) -> SQL {
        enumerated().reduce(into: SQL(stringLiteral: "")) { whole, next in
            if next.offset > 0 { whole.appendInterpolation(separator) }
            whole.appendInterpolation(next.element)
        }
    }

    package var commaSeparated: SQL { joined(by: ", ") }
    package var anyHolds: SQL { isEmpty ? "false" : count == 1 ? self[0] : "(\(joined(by: " OR ")))" }
    package var allHold: SQL { isEmpty ? "true" : count == 1 ? self[0] : "(\(joined(by: " AND ")))" }
}

extension String {
    /// As a pattern that has only `%`, `_` and `\` for marks.
    package var escapedForLike: String { reduce(into: "") { $0 += "%_\\".contains($1) ? "\\\($1)" : String($1) } }
}
