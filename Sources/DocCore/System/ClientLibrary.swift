import DocLibc
import Synchronization

/// A C library that is loaded when it is first needed, so that neither a build nor a start needs it.
package struct ClientLibrary {
    private let handle: UnsafeMutableRawPointer
    private let name: String

    /// `files` are tried in turn. `package` is Debian's.
    package init(_ name: String, files: [String], package: String) throws {
        guard let handle = files.lazy.compactMap({ dlopen($0, RTLD_LAZY | RTLD_LOCAL) }).first else {
            throw Diagnostic(
                "this needs the library \(name), which is not installed",
                hint: "on Debian or Ubuntu: apt-get install \(package)")
        }
        self.handle = handle
        self.name = name
    }

    /// `Function` is a C function's type.
    package func callAsFunction<Function>(_ symbol: String) throws -> Function {
        guard let address = dlsym(handle, symbol) else {
            throw Diagnostic("this \(name) is too old: it has no \(symbol)")
        }
        return unsafeBitCast(address, to: Function.self)
    }
}

package typealias CString = UnsafePointer<CChar>

extension Monitor {
    /// Runs a call that cannot be interrupted on a thread of its own, and leaves it behind if the work is cancelled.
    package func waiting<Result>(for call: @escaping () -> Result) throws -> Result {
        let cell = SharedCell<Result>()
        guard let thread = WorkerThread({ _ = try? cell.content(onWorker: false, fill: call) }) else { return call() }
        thread.detach()
        var pause: UInt32 = 100
        while true {
            if let result = cell.content { return result }
            try check()
            usleep(pause)
            pause = min(pause + pause / 8, 20_000)
        }
    }
}
