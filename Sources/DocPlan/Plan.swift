import DocCore
import DocSource
import DocSyntax

/// What a pipeline does, with its names resolved: where the rows come from, and the operations that they pass
/// through. Rules rewrite it, `explain` prints it, and the engine lowers it to operators.
package struct Plan {
    /// What is known of the place in which a pipeline stands.
    package struct Setting {
        /// It is a subquery, which runs once for each of many documents.
        package var repeats: Bool
        /// Its rows go on to a write.
        package var isWriting: Bool
        /// That write reads `^`.
        package var writeReadsOuter: Bool = false
        /// Of the computed fields of that name, in any collection.
        package let definitions: (String) -> [Expression]
        /// A reference may lead into a database, so that the keys of many rows are to be fetched together.
        package var batchesLookups: Bool = false
        /// What is read of its results.
        package var wanted: FieldSet = .whole
        /// For a subquery: by a path of `^`, a set that has every value which will be there.
        package var outerKeys: [[String]: KeySet] = [:]
        /// Roughly how many bytes a pipeline's source has; nil if that cannot be told without reading it.
        package var size: (Expression) -> Int? = { _ in nil }

        package init(
            repeats: Bool = false, isWriting: Bool = false,
            definitions: @escaping (String) -> [Expression] = { _ in [] }
        ) {
            self.repeats = repeats
            self.isWriting = isWriting
            self.definitions = definitions
        }

        func mayBeComputed(_ name: String) -> Bool { !definitions(name).isEmpty }
    }

    package enum Start {
        case scan(Scan)
        /// A list that docshell makes.
        case listing(Listing)
        /// The value of the pipeline's first expression.
        case values
        case matches(Matches)
        indirect case hashed(HashJoin)
    }

    /// Reads a collection's documents.
    package struct Scan {
        package enum Target {
            case collection(Dataset)
            /// It is opened at each run, as its address may depend on the outer document.
            case clause(SourceClause)
        }

        /// A field that has one of some values.
        package struct Lookup {
            /// Empty for `key()`.
            package let path: [String]
            package let values: Expression
            /// Whether `values` gives a list of them.
            package let isList: Bool
        }

        package let target: Target
        /// These are offered to the source before it is scanned.
        package var lookup: Lookup?
        package var offersCount: Bool = false
        package var offersLast: Bool = false
        /// What is read of each document. A source may leave out the rest.
        package var read: Held = .everything
        /// Set for a table in a database.
        package var pushed: Pushed?
    }

    /// All that a path with `*` or `..` leads to.
    package struct Matches {
        package enum Base {
            /// Each of its documents.
            case collection(Dataset)
            case value(Expression)
        }

        package let base: Base
        package let steps: ArraySlice<PathStep>
    }

    /// The rows of a plan that is the same for every outer document, hashed by one side of a comparison with that
    /// document. It gives a superset, and the comparison stays among the nodes.
    package struct HashJoin {
        package var rows: Plan
        package let keys: [(inner: Expression, outer: Expression)]
        package let test: IndexedSource.Test
        package var held: Held = .everything
    }

    /// How much of each document an operation has to hold.
    package enum Held: Equatable {
        case everything
        case fields([String])
        case nothing
    }

    package struct Node {
        /// Its stage's position in the pipeline, which no rule changes. It is negative for a prefilter.
        package let id: Int
        package let stage: Stage
        package var held: Held = .everything
        /// What later operations read of its results.
        package var passed: Held = .everything
        /// For a sort: the later slices that bound how many of its first rows are ever wanted.
        package var bounds: [Stage] = []
        /// For a sort: the `limit … by` that follows it.
        package var groupBound: Stage?
        /// For `group`: the list functions of `items` that are worked out as the rows come, in place of holding them.
        package var totals: [ItemTotal]?
        /// Set for a filter that a rule has added. It drops only rows for which one of these tests is plainly false, and
        /// raises no error and no doubt: the stages as they are written still follow, and do that.
        package var prefilter: [Expression]?
        /// For a join: tests that each match of use passes, and the fields of a match that are read.
        package var otherSide: Demand = Demand()
        /// For a join: the comparisons of its two sides in a later filter, by which it can find the matches.
        package var laterTests: [Expression] = []
        /// For a filter: what its subqueries get as `outerKeys`.
        package var outerKeys: [[String]: KeySet] = [:]
        /// Set for the last node behind a prefilter, where that has not tried all the tests before it. If no row gets past
        /// this node, those tests may never have seen one, and so have missed a misspelt field.
        package var watchesArrivals: Bool = false
    }

    /// What the taker of a pipeline's results needs of them.
    package struct Demand: Sendable {
        /// Results that fail one are of no use.
        package var tests: [Expression] = []
        package var fields: FieldSet = .whole

        package init(tests: [Expression] = [], fields: FieldSet = .whole) {
            (self.tests, self.fields) = (tests, fields)
        }
    }

    package let pipeline: Pipeline
    package var setting: Setting
    package var start: Start
    package var nodes: [Node]
    /// Where it starts with a value: a test that an index on that value could serve.
    package var valueLookup: Scan.Lookup?
    /// Those that have rewritten it, and so will rewrite its subqueries.
    package var rules: [Rule] = []

    /// Call before any rule.
    package mutating func meet(_ demand: Demand) {
        setting.wanted = demand.fields
        if !demand.tests.isEmpty { nodes.append(Node(prefiltering: demand.tests, id: -2)) }
    }

    /// The stages after a position among the nodes.
    package func stages(after position: Int) -> ArraySlice<Stage> {
        nodes.dropFirst(position + 1).map(\.stage)[...]
    }

    /// The tests that must all hold in the filters that begin at a position.
    func leadingConjuncts(from position: Int) -> [Expression] {
        var tests: [Expression] = []
        for node in nodes[position...] {
            guard case .filter(let condition) = node.stage.kind, !Dependencies(of: condition).contains(.position) else {
                break
            }
            tests += condition.conjuncts
        }
        return tests
    }

    /// The comparisons among those.
    func leadingTests(from position: Int) -> [(comparison: Comparison, left: Expression, right: Expression)] {
        leadingConjuncts(from: position).compactMap {
            if case .comparison(let comparison, let left, let right) = $0.kind {
                (comparison, left, right)
            } else {
                nil
            }
        }
    }
}

extension Plan.Node {
    init(prefiltering tests: [Expression], id: Int) {
        let span = ScriptSpan(describing: "early: " + tests.map(\.span.shownText).joined(separator: " and "))
        self.init(id: id, stage: Stage(kind: .filter(.all(tests)), name: "where", span: span))
        prefilter = tests
    }
}
