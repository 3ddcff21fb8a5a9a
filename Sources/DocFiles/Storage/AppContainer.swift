import DocCore

/// The folder that iOS gives an app or an app group. Its name is a UUID, which an update or a restore may change.
struct AppContainer {
    private static let parents: [String] = ["/Containers/Data/Application/", "/Containers/Shared/AppGroup/"]

    private let parent: String
    private let root: String
    private let inside: String

    /// Nil for a path that lies in none.
    init?(holding path: String) {
        let names = path.parts(separatedBy: "/")
        let roots = names.indices.lazy.filter { Bytes(names[$0]).isUUID }.map { names[...$0].joined(separator: "/") }
        for root in roots {
            guard let parent = Self.parents.first(where: root.dropLast(36).hasSuffix) else { continue }
            (self.parent, self.root, inside) = (parent, root, String(path.dropFirst(root.count)))
            return
        }
        return nil
    }

    /// The path without what may change.
    var lastingName: String { parent + inside }

    /// Where a path from before a move lies now.
    func relocating(_ path: String) -> String {
        AppContainer(holding: path).flatMap { $0.parent == parent ? root + $0.inside : nil } ?? path
    }
}
