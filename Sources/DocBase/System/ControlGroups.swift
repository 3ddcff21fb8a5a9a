/// Linux's control groups, by which containers and services limit memory.
package enum ControlGroups {
    /// The least limit of this process's group and of those above it, in version 2 or 1. Tests give another `root`.
    package static func memoryLimit(root: String = "") -> Int? {
        KernelText.lines(of: root + "/proc/self/cgroup").flatMap { line -> [Int] in
            let fields = line.parts(separatedBy: ":")
            guard fields.count >= 3, fields[1].isEmpty || fields[1].parts(separatedBy: ",").contains("memory") else {
                return []
            }
            let (mount, file) = fields[1].isEmpty ? ("", "memory.max") : ("/memory", "memory.limit_in_bytes")
            let names = fields.dropFirst(2).joined(separator: ":").split(separator: "/")
            // A container sees its own group at the top of the mount, whatever its path is.
            return (0...names.count).compactMap { depth in
                let path = ([root + "/sys/fs/cgroup" + mount] + names.prefix(depth).map(String.init) + [file])
                return KernelText.lines(of: path.joined(separator: "/")).first.flatMap { Int($0) }
            }
        }.min()
    }

}
