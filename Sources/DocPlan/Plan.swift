import DocCore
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
        /// Of the computed fields of that name, in any collection.
        package let definitions: (String) -> [Expression]
        /// A reference may lead into a database, so that the keys of many rows are to be fetched together.
        package var batchesLookups: Bool = false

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

    /// The rows of a plan that is the same for every outer document, hashed by one side of a comparison with that
    /// document. It gives a superset, and the comparison stays among the nodes.
    package struct HashJoin {
        package var rows: Plan
        package let inner: Expression
        package let outer: Expression
        package let test: HashedSupply.Test
        package var held: Held = .everything
    }

    /// How much of each document an operation has to hold.
    package enum Held: Equatable {
        case everything
        case fields([String])
        case nothing
    }

    package struct Node {
        /// Its stage's position in the pipeline, which no rule changes.
        package let id: Int
        package let stage: Stage
        package var held: Held = .everything
        /// For a sort: the later slices that bound how many of its first rows are ever wanted.
        package var bounds: [Stage] = []
        /// For a sort: the `limit … by` that follows it.
        package var groupBound: Stage?
        /// For `group`: the list functions of `items` that are worked out as the rows come, in place of holding them.
        package var totals: [ItemTotal]?
    }

    package let pipeline: Pipeline
    package var setting: Setting
    package var start: Start
    package var nodes: [Node]
    /// Where it starts with a value: a test that an index on that value could serve.
    package var valueLookup: Scan.Lookup?
    /// Those that have rewritten it, and so will rewrite its subqueries.
    package var rules: [Rule] = []

    /// The stages after a position among the nodes.
    package func stages(after position: Int) -> ArraySlice<Stage> {
        nodes.dropFirst(position + 1).map(\.stage)[...]
    }

    /// The comparisons that must all hold in the filters that begin at a position.
    func leadingTests(from position: Int) -> [(comparison: Comparison, left: Expression, right: Expression)] {
        var tests: [(comparison: Comparison, left: Expression, right: Expression)] = []
        for node in nodes[position...] {
            guard case .filter(let condition) = node.stage.kind, !Dependencies(of: condition).contains(.position) else {
                break
            }
            for conjunct in condition.conjuncts {
                if case .comparison(let comparison, let left, let right) = conjunct.kind {
                    tests.append((comparison, left, right))
                }
            }
        }
        return tests
    }
}
