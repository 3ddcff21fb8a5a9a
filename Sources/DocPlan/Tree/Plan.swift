import DocCore
import DocSource
import DocSyntax

/// What a pipeline does, with its names resolved, as a tree: the rows come from `start`, and pass through `nodes` in turn.
/// A join, a `diff` and a hashed subquery each hold the plan of their other input. Rules make new trees of it,
/// `explain` prints it, and the engine lowers it to operators.
package struct Plan {
    /// What is known of the place in which a pipeline stands.
    package struct Setting {
        /// It is a subquery, which runs once for each of many documents.
        package var repeats: Bool
        /// Its rows go on to a write.
        package var isWriting: Bool
        package var needsExtents: Bool = true
        /// That write reads `^`.
        package var writeReadsOuter: Bool = false
        /// Of the computed fields of that name, in any collection.
        package let definitions: (String) -> [Expression]
        /// A reference may lead into a database, so that the keys of many rows are to be fetched together.
        package var batchesLookups: Bool = false
        /// Nothing is shown before all its rows have been seen, and the statement can start again as it is written. So a
        /// rule may take a way that only mostly gives the same, if the operators notice when it would not.
        package var mayRestart: Bool = false
        /// What is read of its results.
        package var wanted: FieldSet = .whole
        /// For a subquery: by a path of `^`, a set that has every value which will be there.
        package var outerKeys: [[String]: KeySet] = [:]

        package init(
            repeats: Bool = false, isWriting: Bool = false,
            definitions: @escaping (String) -> [Expression] = { _ in [] }
        ) {
            self.repeats = repeats
            self.isWriting = isWriting
            self.definitions = definitions
        }

        /// Whether its scan has to give whole documents, each with its place.
        package var keepsPlaces: Bool { isWriting && needsExtents }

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

    /// The nodes at the start of a plan that a database is asked to help with. They all stay in the plan.
    package struct Pushed {
        package var filters: [Expression] = []
        /// A sort whose first rows alone are wanted.
        package var top: Sort?
        /// A `limit` or `first` that follows the filters.
        package var slice: Stage?
        /// With the id of the node that takes the subtotals.
        package var totals: (node: Int, wanted: Totals)?
        /// The fields that the database may read in the engine's place.
        package var totalledFields: [Expression] = []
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

    /// What the taker of a pipeline's results needs of them.
    package struct Demand: Sendable {
        /// Results that fail one are of no use.
        package var tests: [Expression] = []
        package var fields: FieldSet = .whole
        /// Whether a write has to know where its rows lie, and not only their ordinals.
        package var needsExtents: Bool = true
        package let mayRestart: Bool

        package init(tests: [Expression] = [], fields: FieldSet = .whole, mayRestart: Bool = false) {
            (self.tests, self.fields, self.mayRestart) = (tests, fields, mayRestart)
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

    /// The same plan for a taker that needs only so much.
    package func meeting(_ demand: Demand) -> Plan {
        var plan = self
        (plan.setting.wanted, plan.setting.needsExtents) = (demand.fields, demand.needsExtents)
        plan.setting.mayRestart = demand.mayRestart
        if !demand.tests.isEmpty { plan.nodes.append(Node(prefiltering: demand.tests, id: -2)) }
        return plan
    }

    func replacing(start: Start) -> Plan {
        var plan = self
        plan.start = start
        return plan
    }

    /// The same plan with other operations, where `rewrite` gives one for the node at a position.
    func replacingOperations(_ rewrite: (Operation, _ position: Int) -> Operation?) -> Plan {
        var plan = self
        for (position, node) in nodes.enumerated() {
            if let new = rewrite(node.operation, position) { plan.nodes[position].operation = new }
        }
        return plan
    }

    /// The same plan with each of the plans directly inside it rewritten.
    func replacingInputs(_ rewrite: (Plan) -> Plan) -> Plan {
        let plan = replacingOperations { operation, _ in
            switch operation {
            case .join(var join):
                join.other = rewrite(join.other)
                return .join(join)
            case .diff(let other): return .diff(rewrite(other))
            default: return nil
            }
        }
        guard case .hashed(var join) = start else { return plan }
        join.rows = rewrite(join.rows)
        return plan.replacing(start: .hashed(join))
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

extension Plan {
    /// A subquery's stages before its names are resolved, which is enough to tell how it will be run.
    init(outlining subquery: Pipeline, in outer: Setting) {
        let nodes = subquery.stages.enumerated().map { Node(id: $0, stage: $1, operation: .asWritten) }
        self.init(pipeline: subquery, setting: outer, start: .values, nodes: nodes)
        setting.repeats = true
    }

    /// Nil unless it is a path of stored fields.
    package func storedPath(_ expression: Expression) -> [String]? {
        expression.fieldNames.flatMap { $0.isEmpty || $0.contains(where: setting.mayBeComputed) ? nil : $0 }
    }
}

extension Plan.Held {
    init(_ fields: FieldSet) {
        self = fields.members.map { .fields($0.keys.sorted()) } ?? .everything
    }
}
