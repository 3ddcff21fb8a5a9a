import DocCore
import DocSource

extension Catalog: Relationships {
    /// Those that `relate` or a foreign key declares, or with `areFound` those that the first documents show.
    package func associations(from collection: Dataset, areFound: Bool) throws -> [Association] {
        let relations =
            try areFound
            ? RelationSurvey.foundRelations(in: collection, catalog: self, samples: true)
            : declaredRelations(from: collection)
        return try relations.map { try association(at: $0.path, to: $0.target) }
    }

    /// Nil unless a declaration, or a name such as `userId`, says where that field leads.
    package func association(at path: [String], in collection: Dataset) throws -> Association? {
        try targetCandidates(for: path, in: collection).first { $0.proof == .none }.map {
            try association(at: path, to: $0.target)
        }
    }

    private func association(at path: [String], to target: Target) throws -> Association {
        Association(path: path, target: try open(target.address, name: target.name), key: target.key)
    }
}
