import DocBase
import DocCore
import DocSyntax

/// The values that an expression has on the rows of one side of a join. They narrow the scan of another side.
package struct KeySet: Sendable {
    package enum Source: Sendable {
        /// The rows that the join at that place holds.
        case held(ScriptSpan)
        /// The documents of a collection that may pass some tests. They are read once more for this.
        case scan(Expression, tests: [Expression])
    }

    package let source: Source
    package let key: Expression
    /// What `explain` calls its side.
    let label: String
    /// Whether no row may be let through untested, since a subquery has the matches of only these keys.
    package var isBinding: Bool = false

    /// A test that is false only where the value, and each value in it, is not in the set.
    func test(of value: Expression) -> Expression {
        Expression(
            .call(FunctionSignature(named: "among", attaching: self), [value]),
            ScriptSpan(describing: "\(value.span.shownText) is among the keys of \(label)"))
    }
}

extension Expression {
    /// The set that it is a test of.
    package var keySet: KeySet? {
        if case .call(let function, _) = kind { function.attachment as? KeySet } else { nil }
    }
}
