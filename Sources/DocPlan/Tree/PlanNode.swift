import DocBase
import DocCore
import DocSyntax

extension Plan {
    package struct Node {
        /// Its stage's position in the pipeline, which no rule changes. It is negative for a node that a rule has added.
        package let id: Int
        /// What the statement says, for messages and for the stage's traits.
        package let stage: Stage
        package var operation: Operation
        /// What later operations read of its results.
        package var passed: Held = .everything
        /// Set for the last node behind a prefilter, where that has not tried all the tests before it. If no row gets past
        /// this node, those tests may never have seen one, and so have missed a misspelt field.
        package var watchesArrivals: Bool = false
    }

    /// What a node does, with all that the binder and the rules have decided about it.
    package enum Operation {
        case filter(Filter)
        /// Drops only rows for which one of these tests is plainly false. It raises no error and no doubt: the stages
        /// as they are written still follow, and do that.
        case prefilter([Expression])
        case sort(Sort)
        case aggregate(Aggregation)
        case window(Window)
        /// `relate`, with what is read of each target.
        case relate(Held)
        indirect case join(Join)
        indirect case diff(Plan)
        /// Its stage leaves nothing to resolve or to choose.
        case asWritten
    }

    package struct Filter {
        package let condition: Expression
        /// What its subqueries get as `Setting.outerKeys`.
        package var outerKeys: [[String]: KeySet] = [:]
    }

    package struct Sort {
        package let terms: [SortTerm]
        /// The later slices that bound how many of its first rows are ever wanted.
        package var bounds: [Stage] = []
        /// The `limit … by` that follows it.
        package var groupBound: Stage?
        package var held: Held = .everything
    }

    package struct Aggregation {
        package let results: Stage.Aggregation
        package let keys: [NamedExpression]
        /// For `group`: the list functions of `items` that are worked out as the rows come, in place of holding them.
        package var totals: [ItemTotal]?
        /// Of the `items` of `group`.
        package var held: Held = .everything
        /// Its rows come from a join that has swapped its sides, so their ordinals give the groups' order.
        package var isOutOfOrder: Bool = false
    }

    /// A list function of a group's `items`, such as `sum(items.price)`.
    package struct ItemTotal {
        package let call: Expression
        package let aggregate: Aggregate
        /// The path, whose first step is `items`.
        package let path: Expression
    }

    package struct Window {
        package let calculation: Stage.Calculation
        package let keys: [NamedExpression]
        package var held: Held = .everything
    }

    /// The other side is held, and finds each document's matches by `keys`, or else by `ranges`, or else by trying all.
    package struct Join {
        /// An expression on the document and one on its match, which a test compares.
        package struct Key {
            package let own: Expression
            package let other: Expression
            package let span: ScriptSpan
        }

        package let written: Stage.Join
        package var other: Plan
        /// These have to be equal. A join by a relation has none, as the data say which relation it is.
        package var keys: [Key] = []
        /// Whether the keys come from a later filter, in which null is equal to null.
        package var areKeysLate: Bool = false
        /// The match's value is at most or at least the document's. These tests also stay where they are written.
        package var ranges: [(bound: RangeIndex.Bound, key: Key)] = []
        /// The rest of its condition.
        package var residual: [Expression] = []
        /// Of each row of the other side.
        package var held: Held = .everything
        /// Set where it holds the documents instead: that much of each, and no more than that many bytes in all.
        package var swap: (held: Held, byteLimit: Int)?
        /// Set where it is one of some joins that run in another order.
        package var move: Move?

        package struct Move {
            /// Of all those joins, as they are written.
            package let names: [String]
            package let isFirst: Bool
            package let isLast: Bool
        }
    }
}

extension Plan.Node {
    init(prefiltering tests: [Expression], id: Int) {
        let span = ScriptSpan(describing: "early: " + tests.map(\.span.shownText).joined(separator: " and "))
        self.init(
            id: id, stage: Stage(kind: .filter(.all(tests)), name: "where", span: span), operation: .prefilter(tests))
    }

    package var prefilter: [Expression]? { if case .prefilter(let tests) = operation { tests } else { nil } }

    var join: Plan.Join? { if case .join(let join) = operation { join } else { nil } }

    /// Whether it is a sort that holds only its first rows.
    var keepsTop: Bool { if case .sort(let sort) = operation { !sort.bounds.isEmpty } else { false } }
}

extension Plan.Join {
    init(binding written: Stage.Join, other: Plan) {
        self.init(written: written, other: other)
        switch written.match {
        case .relation: break
        case .equalFields(let fields): keys = fields.map { Key(own: $0, other: $0, span: $0.span) }
        case .condition(let condition):
            for test in condition.conjuncts {
                if let key = key(in: test) { keys.append(key) } else { residual.append(test) }
            }
        }
    }

    /// Whether it has a condition, and nothing in that has to be equal.
    package var lacksWrittenKeys: Bool {
        if case .condition = written.match { keys.isEmpty || areKeysLate } else { false }
    }

    /// For a comparison of which one side reads only the match, and the other only the document.
    private func sides(of test: Expression) -> (key: Key, comparison: Comparison, otherIsLeft: Bool)? {
        guard case .comparison(let comparison, let left, let right) = test.kind else { return nil }
        let name = written.name
        for (own, other) in [(left, right), (right, left)]
        where Dependencies.fields(readBy: other) == [name] && Dependencies(of: other) == .document
            && Dependencies.fields(readBy: own)?.contains(name) == false && own.literal == nil
            && !Dependencies(of: own).contains(.chance)
        {
            return (Key(own: own, other: other.relative(toField: name), span: test.span), comparison, other === left)
        }
        return nil
    }

    func key(in test: Expression) -> Key? {
        sides(of: test).flatMap { $0.comparison == .equal ? $0.key : nil }
    }

    func range(in test: Expression) -> (bound: RangeIndex.Bound, key: Key)? {
        guard let (key, comparison, otherIsLeft) = sides(of: test),
            [.less, .lessOrEqual, .greater, .greaterOrEqual].contains(comparison),
            Dependencies(of: key.own).contains(.document)
        else { return nil }
        return (otherIsLeft == (comparison == .less || comparison == .lessOrEqual) ? .atMost : .atLeast, key)
    }
}
