import DocBase
import DocCore
import DocSource
import DocSyntax

/// `create`, and the part of `seed` that makes a missing collection.
extension Mutator {
    /// True if the collection that a `seed` starts with had to be made.
    func create(_ source: Expression) throws -> Bool {
        switch source.kind {
        case .collection(let name): return try create(name)
        case .path(let root, let steps):
            guard case .collection(let name) = root.kind, catalog.database(named: name) != nil, steps.count == 1,
                let table = steps[0].fieldName
            else { return false }
            return try create(name + "." + table)
        default: return false
        }
    }

    /// Makes an empty collection, unless there is one of that name. True if it did.
    func create(_ name: String, isObject: Bool = false) throws -> Bool {
        let known = try catalog.usualAddress(of: name)
        if let address = try known
            ?? (catalog.address(of: name) == nil ? catalog.addressForNewTable(named: name) : nil),
            address.location.databaseAddress != nil
        {
            return try createTable(address.path.first ?? name, at: address.location)
        }
        guard
            known != nil
                || (!name.isEmpty && !name.hasPrefix(".") && !name.utf8.contains { $0 == .slash || $0 < .space })
        else {
            throw Diagnostic(
                "`\(name)` cannot be the name of a file in the store",
                hint: "for a file elsewhere: load \"path/file.json\" as NAME; create NAME")
        }
        if known == nil, let other = catalog.store.otherAddress(of: name)?.filePath.map(workspace.name) {
            context.warn(
                "`\(name)` now means the new \(name).json, and no longer \(other)", at: nil,
                hint: "to reach that file, give it a name: load \(Value(other).json.string) as NAME")
        }
        let address = known ?? Address(location: catalog.store.location(ofFile: name + ".json"))
        guard let file = try catalog.storeFile(at: address.location), !file.exists else { return false }
        try catalog.databases.work.claim(nil)
        try file.create(path: address.path, isKeyed: isObject || address.keying == .always)
        return true
    }

    private func createTable(_ name: String, at location: Location) throws -> Bool {
        guard let database = try catalog.source(at: location) as? any Database else { return false }
        try database.prepareToWrite()
        guard try database.table(at: [name], keying: .never) == nil else { return false }
        try database.requireWritable(as: name, isInTransaction: isInTransaction)
        try catalog.databases.work.claim(database)
        try database.create(table: name)
        return true
    }
}
