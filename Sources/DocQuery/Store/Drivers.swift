import DocCore
import DocHTTP
import DocSource

extension SessionOptions {
    /// The library reaches URLs, and no database.
    package static var standard: SessionOptions {
        var options = SessionOptions()
        options.drivers = [HTTPDriver.self]
        return options
    }
}
