import DocCore
import DocSource
import DocSyntax

/// Makes a plan of a pipeline.
package struct Binder {
    /// Gives the collection that a name, or a path of members in one, stands for; nil for any other expression.
    private let collection: (Expression, Keying) throws -> Dataset?
    /// Gives the same place, read another way.
    private let reopen: (Dataset, Keying) throws -> Dataset

    package init(
        collection: @escaping (Expression, Keying) throws -> Dataset?,
        reopen: @escaping (Dataset, Keying) throws -> Dataset = { dataset, _ in dataset }
    ) {
        (self.collection, self.reopen) = (collection, reopen)
    }

    /// `takesDocuments`: its results are taken one by one, as a stage would. With `writing`, that collection stands in
    /// for its source.
    package func bind(
        _ pipeline: Pipeline, in setting: Plan.Setting, takesDocuments: Bool = false, writing: Dataset? = nil
    ) throws -> Plan {
        let source = writing.map { written in Binder(collection: { _, _ in written }, reopen: reopen) } ?? self
        let start = try source.start(
            of: pipeline.source, in: setting, takesDocuments: takesDocuments || !pipeline.stages.isEmpty)
        let nodes = try pipeline.stages.enumerated().map {
            Plan.Node(id: $0, stage: $1, operation: try operation(of: $1, in: setting))
        }
        return Plan(pipeline: pipeline, setting: setting, start: start, nodes: nodes)
    }

    private func operation(of stage: Stage, in setting: Plan.Setting) throws -> Plan.Operation {
        switch stage.kind {
        case .filter(let condition): .filter(Plan.Filter(condition: condition))
        case .sort(let terms): .sort(Plan.Sort(terms: terms))
        case .aggregate(let results, let keys): .aggregate(Plan.Aggregation(results: results, keys: keys))
        case .window(let calculation, let keys): .window(Plan.Window(calculation: calculation, keys: keys))
        case .join(let written): .join(try bind(written, in: setting))
        case .diff(let other): .diff(try bind(otherSide: other, in: setting))
        case .link(.relate): .relate(.everything)
        default: .asWritten
        }
    }

    private func bind(otherSide: Expression, in outer: Plan.Setting) throws -> Plan {
        var setting = Plan.Setting(definitions: outer.definitions)
        setting.batchesLookups = outer.batchesLookups
        return try bind(otherSide.asPipeline, in: setting, takesDocuments: true)
    }

    private func bind(_ written: Stage.Join, in setting: Plan.Setting) throws -> Plan.Join {
        Plan.Join(binding: written, other: try bind(otherSide: written.other, in: setting))
    }

    private func start(of source: Expression, in setting: Plan.Setting, takesDocuments: Bool) throws -> Plan.Start {
        // With no stage to take them one by one, an object's members stay together.
        if let found = try collection(source, takesDocuments ? .byIDUnlessEmpty : .never) {
            return .scan(Plan.Scan(target: .collection(found)))
        }
        switch source.kind {
        case .from(let clause): return .scan(Plan.Scan(target: .clause(clause)))
        case .listing(let listing, _): return .listing(listing)
        case .path(let root, let steps): return try matches(of: steps, from: root, in: setting) ?? .values
        default: return .values
        }
    }

    /// Nil unless the path ends in a pattern.
    private func matches(of steps: [PathStep], from root: Expression, in setting: Plan.Setting) throws -> Plan.Start? {
        let first =
            steps.lastIndex { $0.patternStep == nil || $0.fieldName.map(setting.mayBeComputed) == true }.map { $0 + 1 }
            ?? 0
        guard let wildcard = steps[first...].firstIndex(where: \.isWildcard) else { return nil }
        guard first == 0, case .collection = root.kind else {
            return .matches(Plan.Matches(base: .value(root.appending(Array(steps[..<first]))), steps: steps[first...]))
        }
        for count in (0...wildcard).reversed() {
            guard let found = try collection(root.appending(Array(steps[..<count])), .never) else { continue }
            guard let (documents, rest) = try entering(steps[count...], of: found) else { return nil }
            return rest.isEmpty
                ? .scan(Plan.Scan(target: .collection(documents)))
                : .matches(Plan.Matches(base: .collection(documents), steps: rest))
        }
        return nil
    }

    /// The documents that a path into a collection starts from, and the steps that go on inside each. A first `*`
    /// stands for the documents themselves. Nil where the names of a keyed collection's members would be missed.
    package func entering(_ steps: ArraySlice<PathStep>, of collection: Dataset) throws -> (
        Dataset, ArraySlice<PathStep>
    )? {
        guard steps.first?.patternStep == .values else {
            guard collection.table.isKeyed, steps.first?.isWildcard == true else { return (collection, steps) }
            let whole = try reopen(collection, .never)
            return whole.table.isKeyed ? nil : (whole, steps)
        }
        let documents = collection.table.isSingle && steps.count == 1 ? try reopen(collection, .always) : collection
        return documents.table.isSingle ? (collection, steps) : (documents, steps.dropFirst())
    }
}
