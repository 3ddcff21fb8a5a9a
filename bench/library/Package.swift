// swift-tools-version: 6.0

import PackageDescription

// A package of its own, so that DocQuery is built as an app would build it.
let package = Package(
    name: "library",
    platforms: [.macOS(.v15)],
    dependencies: [.package(name: "docshell", path: "../..")],
    targets: [.executableTarget(name: "library", dependencies: [.product(name: "DocQuery", package: "docshell")])]
)
