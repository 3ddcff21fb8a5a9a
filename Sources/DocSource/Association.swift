import DocCore

/// The references in one field, and where they lead.
package struct Association {
    package let path: [String]
    package let target: Dataset
    package let key: LookupKey
    /// Nothing but the usual name speaks for it.
    package var isAssumed: Bool = false

    package init(path: [String], target: Dataset, key: LookupKey, isAssumed: Bool = false) {
        (self.path, self.target, self.key, self.isAssumed) = (path, target, key, isAssumed)
    }

    /// Gives the keys that a document refers to.
    package var referenceKey: LookupKey { LookupKey(path: path, referenceMember: key.member) }
}

/// Knows the keys of a store's collections, and the references between them.
package protocol Relationships {
    func key(of collection: Dataset) throws -> LookupKey?
    func associations(from collection: Dataset, areFound: Bool) throws -> [Association]
}
