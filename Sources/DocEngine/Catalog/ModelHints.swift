import DocCore

/// What an app's models and options, or the server, tell the engine.
package struct ModelHints {
    /// How dates are stored, if that is as numbers.
    package var dateForm: EpochForm?
    /// Whether the model has the field at a path, so that it is no slip if no document has it.
    package var declares: ((_ path: [String], _ example: Value) -> Bool)?
    /// A key of the kind that a collection with no keys is to get.
    package var keyExample: Value?
    /// When two keys are the same.
    package var keyEquality: Equality = .loose
    /// Whether keys of mixed kinds are continued too.
    package var continuesAnyKeys: Bool = false
    /// Whether `upsert` is given whole documents, and removes the fields that they lack.
    package var upsertsWholeDocuments: Bool = false
    /// Whether a migration may speak of fields that no document has. On a fresh install, the old ones never existed.
    package var forgivesMigrations: Bool = false
    /// Whether a doubt about a read is only a warning, unless it is a misspelling. Users' data may well raise one.
    package var forgivesReads: Bool = false
}
