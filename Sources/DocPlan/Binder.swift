import DocCore
import DocSource
import DocSyntax

/// Makes a plan of a pipeline.
package struct Binder {
    /// Gives the collection that a name, or a path of members in one, stands for; nil for any other expression.
    package let collection: (Expression, Keying) throws -> Dataset?

    package init(collection: @escaping (Expression, Keying) throws -> Dataset?) {
        self.collection = collection
    }

    package func bind(_ pipeline: Pipeline, in setting: Plan.Setting, takesDocuments: Bool = false) throws -> Plan {
        let nodes = pipeline.stages.enumerated().map { Plan.Node(id: $0, stage: $1) }
        return Plan(
            pipeline: pipeline, setting: setting,
            start: try start(of: pipeline, takesDocuments: takesDocuments || !nodes.isEmpty), nodes: nodes)
    }

    private func start(of pipeline: Pipeline, takesDocuments: Bool) throws -> Plan.Start {
        // With no stage to take them one by one, an object's members stay together.
        if let found = try collection(pipeline.source, takesDocuments ? .byIDUnlessEmpty : .never) {
            return .scan(Plan.Scan(target: .collection(found)))
        }
        if case .from(let clause) = pipeline.source.kind { return .scan(Plan.Scan(target: .clause(clause))) }
        if case .listing(let listing, _) = pipeline.source.kind { return .listing(listing) }
        return .values
    }
}
