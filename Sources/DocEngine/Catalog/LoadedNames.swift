import DocBase
import DocCore
import DocSource

/// The names that `load` and the command line have given.
struct LoadedNames {
    private(set) var entries: [(name: String, address: Address)] = []
    /// The sources whose top-level lists are collections too. Those that were loaded with nothing read in
    /// between have one `batch`.
    private(set) var shared: [(location: Location, batch: Int)] = []
    private var batch: Int = 0

    mutating func add(_ address: Address, as name: String, sharesMembers: Bool) {
        entries.removeAll { $0.name == name }
        entries.append((name, address))
        guard sharesMembers else { return }
        shared.removeAll { $0.location == address.location }
        shared.append((address.location, batch))
    }

    mutating func noteRead() {
        if shared.last?.batch == batch { batch += 1 }
    }

    func address(of name: String) -> Address? {
        entries.last { name.isSameCollectionName(as: $0.name) }?.address
    }

    /// A later `load` takes a list's name over, but among sources that are loaded together none comes first.
    func address(ofList name: String, opening source: (Location) throws -> any DataSource) throws -> Address? {
        var found: (address: Address, batch: Int)?
        for (location, batch) in shared.reversed() where found == nil || found?.batch == batch {
            guard let member = try source(location).listNames().first(where: name.isSameCollectionName) else {
                continue
            }
            guard let later = found?.address.location else {
                found = (Address(location: location, path: [member]), batch)
                continue
            }
            let paths = [location, later].compactMap { holder in
                entries.last { $0.address.location == holder }.map { Names.path([$0.name.collectionSpelling, member]) }
            }
            // One whose own name has been taken over is out of reach anyway.
            guard paths.count == 2 else { continue }
            throw Diagnostic(
                "both \(try source(location).name) and \(try source(later).name) have a list `\(member)`",
                hint: "say which: \(paths.listed("or"))")
        }
        return found?.address
    }
}
