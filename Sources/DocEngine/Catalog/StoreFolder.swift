import DocCore
import DocFiles
import DocPlan

/// The files of the store that have a collection's name, as the open transaction sees them.
package struct StoreFolder {
    static let databaseName: String = "db.json"
    private static let endings: [String] = FileFormat.readableEndings + ["JSON"]

    package let workspace: Workspace

    /// Where a path in a statement leads.
    func location(ofPath path: String) -> Location {
        let given = Paths.join(workspace.folder, path)
        if let status = FileStatus(path: given), !status.isRegular, !status.isFolder { return .stream(given) }
        return location(ofFile: path)
    }

    func location(ofFile path: String) -> Location {
        .file(workspace.resolve(path), format: FileFormat.forReading(path).name)
    }

    var database: Location? { exists(Self.databaseName) ? location(ofFile: Self.databaseName) : nil }

    private func exists(_ path: String) -> Bool {
        let given = Paths.join(workspace.folder, path)
        return workspace.pinned[given]?.exists ?? (FileStatus(path: given) != nil)
    }

    /// With those of the files that the transaction makes there.
    var fileNames: [String] {
        let made = workspace.pinned.filter {
            $0.value.existsAfterwards == true && Paths.folder(of: $0.key) == workspace.folder
        }
        return Set(Paths.entries(of: workspace.folder) + made.keys.map(Paths.name)).filter { name in
            Self.endings.contains { name.hasSuffix("." + $0) } && !name.hasPrefix(".")
                && FileStatus(path: Paths.join(workspace.folder, name))?.isFolder != true
        }.sorted()
    }

    package func address(of name: String) -> Address? {
        guard !name.isEmpty, !name.utf8.contains(.slash) else { return nil }
        var file = Self.endings.lazy.map { "\(name).\($0)" }.first(where: exists)
        if file == nil, name.utf8.contains(where: { $0 == .underscore || $0 >= 0x80 }) {
            file = fileNames.first { name.isSameCollectionName(as: Paths.stem(of: $0)) }
        }
        return file.map { Address(location: location(ofFile: $0), memberNames: [name, Paths.stem(of: $0)]) }
    }
}

extension String {
    /// `_` in a name also matches `-`.
    func isSameCollectionName(as stored: String) -> Bool {
        self == stored || substituting("-", with: "_") == stored.substituting("-", with: "_")
    }

    /// With `_` for `-` where that spares the backticks.
    var collectionSpelling: String {
        let plain = substituting("-", with: "_")
        return Names.quoted(plain) == plain ? plain : self
    }
}
