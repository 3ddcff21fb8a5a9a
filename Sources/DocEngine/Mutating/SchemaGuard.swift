import DocBase
import DocCore
import DocFiles
import DocSchema
import DocSource

/// Refuses a write that would make a new breach of a declared schema. A breach that was there already may stay, so
/// that a document can be mended step by step.
final class SchemaGuard: MutationBatch {
    /// What stays the same of a breach while its value changes or its list shifts.
    private struct Breach: Hashable {
        let names: [Bytes?]
        let keyword: String
        let missing: Bytes?
    }

    var review: Review?
    private let batch: any MutationBatch
    private let catalog: Catalog
    private let collection: Dataset
    private let validator: Validator
    /// False where the write goes to a part of a document or to what holds the collection.
    private let seesDocuments: Bool
    /// Set where all the documents are checked before and after the write: if it does not see them, or if a change of
    /// one may show in others, as through a column's type or an alias.
    private var earlier: [Breach: Int]?

    init(_ batch: any MutationBatch, on target: Dataset, guarding collection: Dataset, schema: Value, catalog: Catalog)
        throws
    {
        (self.batch, self.collection, self.catalog) = (batch, collection, catalog)
        validator = Validator(try catalog.schema(schema))
        seesDocuments =
            target.isSame(as: collection) && target.table.form == collection.table.form && !collection.table.isSingle
        if !seesDocuments || Self.translatedFile(of: collection) != nil {
            var all: [Violation] = []
            try collection.table.scan { row in
                all += try validator.violations(of: row.value)
                return true
            }
            earlier = Self.counts(of: all)
        }
        batch.review = { [unowned self] old, new in
            if seesDocuments {
                let violations = try validator.violations(of: new)
                var allowed = violations.isEmpty ? [:] : Self.counts(of: try validator.violations(of: old.value))
                try refuse(violations, in: old.with(new), beyond: &allowed)
            }
            return try review?(old, new)
        }
    }

    private static func translatedFile(of collection: Dataset) -> WorkingFile? {
        (collection.source as? WorkingFile).flatMap { $0.isPlain ? nil : $0 }
    }

    private static func breach(_ violation: Violation) -> Breach {
        Breach(names: violation.path.map(\.name), keyword: violation.keyword, missing: violation.missing)
    }

    private static func counts(of violations: [Violation]) -> [Breach: Int] {
        Dictionary(violations.map { (breach($0), 1) }, uniquingKeysWith: +)
    }

    private func refuse(_ violations: [Violation], in row: Row, beyond allowed: inout [Breach: Int]) throws {
        for violation in violations {
            allowed[Self.breach(violation), default: 0] -= 1
            guard allowed[Self.breach(violation), default: 0] < 0 else { continue }
            let place = violation.path.isEmpty ? "" : " at `\(violation.path.spelled.string)`"
            var refusal = Diagnostic(
                "the write would break the schema of \(collection.name)\(place): \(violation.message)",
                obstacle: .schema)
            refusal.document = row.name(key: try catalog.declaredKey(of: collection)?.path)
            throw refusal
        }
    }

    private func admit(_ document: NewDocument) throws {
        guard seesDocuments, document.storedAt == nil else { return }
        // A server gives the document its key.
        let key = try catalog.key(of: collection).flatMap {
            collection.source.makesKeys($0, of: collection.table) ? $0.member : nil
        }
        var none: [Breach: Int] = [:]
        let violations = try validator.violations(of: document.value).filter {
            !$0.path.isEmpty || key == nil || $0.missing.map { [$0.string] } != key
        }
        try refuse(violations, in: Row(document.value), beyond: &none)
    }

    func insert(_ document: NewDocument) throws -> Value {
        try admit(document)
        return try batch.insert(document)
    }

    func overwrite(_ row: borrowing Row, with document: NewDocument) throws -> Value {
        try admit(document)
        return try batch.overwrite(row, with: document)
    }

    func update(_ row: borrowing Row, by revision: Revision) throws -> Value? { try batch.update(row, by: revision) }
    func delete(_ row: borrowing Row) throws { try batch.delete(row) }
    func reshape(by revision: (borrowing Row) throws -> Revision) throws { try batch.reshape(by: revision) }
    func noteRestated(_ values: RestatedValues) throws { try batch.noteRestated(values) }
    func refuseCascades() { batch.refuseCascades() }
    func wantRevisedBack() { batch.wantRevisedBack() }
    func finish() throws { try batch.finish() }

    func stage() throws -> Staging {
        let staging = try batch.stage()
        guard var allowed = earlier else { return staging }
        let saved = try Self.translatedFile(of: collection).map { try $0.view(as: $0.reading) }
        let table =
            try saved?.table(at: collection.table.path, keying: collection.address.keying)
            ?? catalog.find(collection.name)?.table
        defer { withExtendedLifetime(saved) {} }
        try table?.scan { row in
            try refuse(validator.violations(of: row.value), in: row.with(row.value), beyond: &allowed)
            return true
        }
        return staging
    }
}
