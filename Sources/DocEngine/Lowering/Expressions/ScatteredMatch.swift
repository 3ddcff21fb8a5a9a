import DocBase
import DocCore
import DocSyntax

/// Tests of one list that are joined by `and` each pass if any element does, and so may pass by different ones.
extension Compiler {
    func watchingForScatteredMatch(_ all: Node, of operands: [Expression], at span: ScriptSpan, in scope: Scope) throws
        -> Node
    {
        let tests = operands.compactMap(ElementTest.init)
        let groups = Dictionary(grouping: tests, by: \.path[0]).values.filter(ElementTest.maySayOneThing)
        guard role != .probe, scope.repeats, let group = groups.min(by: { $0[0].path[0] < $1[0].path[0] }),
            !group.contains(where: { $0.path.contains { isComputed($0, in: scope) } }),
            let doubt = linter.doubt(at: span, about: .scatteredMatch)
        else { return all }
        let shared = group.dropFirst().reduce(group[0].path) { zip($0, $1.path).prefix { $0 == $1 }.map(\.0) }
        var lenient = scope
        lenient.expectsMissingFields = true
        let list = try node(.path([shared[0]], at: span), in: lenient)
        let nodes = try group.map { try node($0.expression, in: scope.unscanned) }
        let (names, isWorker) = (shared.map { Bytes($0) }, isWorker)
        /// Whether the tests pass on a document that has just one element of each list on the shared path.
        func holdsForOne(_ value: Value) throws -> Bool {
            try value.containsLeaf(at: names.dropFirst()) { element in
                let row = Row(names.reversed().reduce(element) { .object(Members(distinct: [($1, $0)])) })
                return try nodes.allSatisfy { try $0.test(row) }
            }
        }
        return WatchedTest(all, of: list) { value in
            guard !doubt.isRaised, try !holdsForOne(value) else { return }
            try doubt.raise(onWorker: isWorker) {
                Diagnostic(
                    "different elements of \(Names.path(shared)) pass these tests, and no single one passes them all",
                    at: span,
                    hint:
                        "for one element, write any(\(Names.path(shared)), \(group.map { $0.text(inside: shared) }.joined(separator: " and ")))"
                        + "; for different ones, give each test an `any` of its own")
            }
        }
    }
}

/// A comparison of a path with a value that is the same for every document.
private struct ElementTest {
    let expression: Expression
    let path: [String]
    private let comparison: Comparison
    private let other: Expression

    init?(_ expression: Expression) {
        guard case .comparison(let comparison, let left, let right) = expression.kind, let path = left.fieldNames,
            !path.isEmpty,
            ![.notEqual, .notIn, .contains, .in].contains(comparison), Dependencies(of: right).isEmpty,
            right.literal?.isNull != true
        else { return nil }
        (self.expression, self.path, self.comparison, other) = (expression, path, comparison, right)
    }

    /// `tags == "a" and tags == "b"` plainly asks for two elements. A range, or tests of several fields, ask for one.
    static func maySayOneThing(_ tests: [ElementTest]) -> Bool {
        let byPath = Dictionary(grouping: tests, by: \.path).values
        return tests.count > 1
            && byPath.allSatisfy {
                $0.count == 1 || $0.allSatisfy { $0.comparison.mirrored != nil && $0.comparison != .equal }
            }
    }

    func text(inside list: [String]) -> String {
        let rest = Array(path.dropFirst(list.count))
        return "\(rest.isEmpty ? "this" : Names.path(rest)) \(comparison.rawValue) \(other.span.shownText)"
    }
}
