extends: preregistration
title: The pre-registered study, on CIFAR-10
